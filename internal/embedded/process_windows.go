package embedded

import "syscall"

// owner is empty on Windows, where initdb and pg_ctl give up an administrator's rights themselves.
type owner struct{}

func claim(string) (owner, error) { return owner{}, nil }

func (owner) give(string) error { return nil }

// A process group of its own keeps Ctrl-C from a child, so that this process decides the order of shutdown.
func (owner) processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// watch does nothing on Windows: there a server outlives a parent that is killed.
func (*Postgres) watch() (func(), error) { return func() {}, nil }
