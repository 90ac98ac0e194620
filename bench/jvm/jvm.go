// Package jvm compiles and launches the Java programs that put pgweir's peers to work: Flink, for the
// benchmark and the conformance cases, and Kafka Streams. It needs a JDK, Maven and the checkout.
package jvm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Program is one compiled folder of Java sources, with its jars.
type Program struct{ classpath string }

// Build compiles bench/jvm/NAME of the checkout at root into a folder under scratch. The name is
// "flink" or "streams".
func Build(ctx context.Context, root, name, scratch string) (Program, error) {
	resolve := exec.CommandContext(ctx, filepath.Join(root, "scripts", "classpath"), name)
	resolve.Stderr = os.Stderr
	jars, err := resolve.Output()
	if err != nil {
		return Program{}, fmt.Errorf("fetch the %s jars: %w", name, err)
	}
	sourceDir, classDir := filepath.Join(root, "bench", "jvm", name), filepath.Join(scratch, name+"-classes")
	sources, err := filepath.Glob(filepath.Join(sourceDir, "*.java"))
	if err != nil {
		return Program{}, err
	}
	compile := exec.CommandContext(ctx, "javac", append([]string{"-proc:none", "-cp", string(jars), "-d", classDir}, sources...)...)
	if output, err := compile.CombinedOutput(); err != nil {
		return Program{}, fmt.Errorf("compile %s: %w\n%s", sourceDir, err, output)
	}
	// The sources' folder is on the path for its META-INF.
	return Program{classDir + ":" + sourceDir + ":" + string(jars)}, nil
}

// Command returns the command line of java with the given JVM options, main class and arguments.
func (p Program) Command(args ...string) []string {
	return append([]string{
		"java", "-cp", p.classpath,
		"--add-opens=java.base/java.lang=ALL-UNNAMED", "--add-opens=java.base/java.util=ALL-UNNAMED",
		"-Duser.timezone=UTC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
	}, args...)
}
