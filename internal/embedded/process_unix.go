//go:build unix

package embedded

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// nobody is the conventional id of the user and group with no rights.
const nobody = 65534

// owner is the account that the server runs as; nil credentials mean this process's own.
type owner struct{ credential *syscall.Credential }

// claim picks the server's account and gives it dir. Postgres refuses to run as root.
func claim(dir string) (owner, error) {
	var o owner
	if os.Geteuid() == 0 {
		o.credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return o, o.give(dir)
}

func (o owner) give(path string) error {
	if o.credential == nil {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

// A session of its own keeps Ctrl-C from a child, so that this process decides the order of shutdown.
func (o owner) processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: o.credential, Setsid: true}
}

// watch starts a shell that stops the server and deletes its folder when its input closes, which
// the kernel sees to however this process dies. The returned function sets it off and waits for it.
func (p *Postgres) watch() (func(), error) {
	const script = `read -r _; "$1" stop --mode=immediate --pgdata="$2"; rm -rf "$3"`
	cmd := p.command(context.Background(), "/bin/sh", "-c", script, "pgweir-cleanup", filepath.Join(p.bin, "pg_ctl"), p.data(), p.dir)
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("run a shell in %s (set TMPDIR to a folder that every user can enter): %w", p.dir, err)
	}
	return func() {
		_ = input.Close()
		_ = cmd.Wait()
	}, nil
}
