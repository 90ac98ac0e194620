package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/format/datafile"
	"pgweir/internal/format/decode"
	"pgweir/internal/source"
)

// maxFiles bounds a folder, since every commit reads the offsets of all the job's logs.
const maxFiles = 10_000

// Files is a file, or a folder of them. Each file is a log, whose topic is its path within the
// folder and whose topic id is a hash of its bytes.
type Files struct {
	Path    string
	Format  *decode.Part
	Columns []string // the table's physical columns

	surveyed map[string]surveyedFile // by topic
}

// surveyedFile is a file as it was when its records were counted.
type surveyedFile struct {
	path string
	info fs.FileInfo
}

func (s surveyedFile) checkUnchanged() error {
	now, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	if now.Size() != s.info.Size() || !now.ModTime().Equal(s.info.ModTime()) {
		return fmt.Errorf("%s has changed while the job was reading it; move a file into place only once it is complete", s.path)
	}
	return nil
}

func (f *Files) extents(ctx context.Context) (extents []source.Extent, err error) {
	f.surveyed = map[string]surveyedFile{}
	if err := f.list(f.Path, ""); err != nil {
		return nil, err
	}
	if len(f.surveyed) == 0 {
		return nil, fmt.Errorf("%s holds no file with anything in it", f.Path)
	}
	for topic, file := range f.surveyed {
		extent := source.Extent{Partition: source.Partition{Topic: topic}}
		extent.TopicID, err = hashFile(file.path)
		if err != nil {
			return nil, err
		}
		err = f.eachRecord(ctx, file.path, func(source.Record) error {
			extent.End++
			return nil
		})
		if err != nil {
			return nil, err
		}
		extents = append(extents, extent)
	}
	slices.SortFunc(extents, func(a, b source.Extent) int { return strings.Compare(a.Topic, b.Topic) })
	return extents, nil
}

// list adds a file, or all in a folder. Like Flink it leaves out names that begin with a dot
// or an underscore, which mark files that are hidden or still being written.
func (f *Files) list(path, topic string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return f.add(path, topic, info)
	}
	column, _, isPartition := strings.Cut(filepath.Base(topic), "=")
	if isPartition && slices.Contains(f.Columns, column) {
		return fmt.Errorf("%s: partition folders, which give a column its value, are not supported; "+
			"leave the column %s out of the table, or name one such folder as the 'path'", path, column)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && name[0] != '_' {
			if err := f.list(filepath.Join(path, name), filepath.Join(topic, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *Files) add(path, topic string, info fs.FileInfo) error {
	switch {
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file, so a job couldn't resume in it", path)
	case info.Size() == 0:
		return nil
	case len(f.surveyed) == maxFiles:
		return fmt.Errorf("%s holds more than %d files; join them into fewer", f.Path, maxFiles)
	case topic == "":
		topic = filepath.Base(path)
	}
	f.surveyed[strings.ToValidUTF8(filepath.ToSlash(topic), "\uFFFD")] = surveyedFile{path, info}
	return nil
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := xxhash.New()
	_, err = io.Copy(hash, file)
	return strconv.FormatUint(hash.Sum64(), 16), err
}

// eachRecord calls take with each record of a file, in order.
func (f *Files) eachRecord(ctx context.Context, path string, take func(source.Record) error) error {
	file, err := f.open(ctx, path)
	if errors.Is(err, datafile.ErrEmpty) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	record := source.Record{Timestamp: -1}
	if !file.IsLines() && f.Format.Name == decode.CSV {
		record.Key = []byte(decode.ByName)
	}
	for ctx.Err() == nil {
		row, err := file.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		record.Value = row.Message
		if err := take(record); err != nil {
			return err
		}
		record.Offset++
	}
	return ctx.Err()
}

func (f *Files) read(ctx context.Context, from source.Position, deliver func([]source.Record) error) error {
	file := f.surveyed[from.Topic]
	var records []source.Record
	var size int
	err := f.eachRecord(ctx, file.path, func(record source.Record) error {
		if record.Offset < from.Next {
			return nil
		}
		records = append(records, record)
		size += len(record.Value)
		if len(records) < chunkRecords && size < chunkBytes && record.Offset < from.Until-1 {
			return nil
		}
		if err := file.checkUnchanged(); err != nil {
			return err
		}
		full := records
		records = records[:0]
		size = 0
		return deliver(full)
	})
	if err != nil {
		return err
	}
	return file.checkUnchanged()
}
