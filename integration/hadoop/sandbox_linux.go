package hadoop

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// A sandboxed program runs three times over: outside, where it prepares and later cleans up; as the sandbox's
// process 1, which sets it up and reaps orphans; and inside, where it does its work.
const (
	stageVariable = "BOBBIN_SANDBOX"
	stageInit     = "init"
	stageInside   = "inside"
	// exitNoSandbox is how process 1 says that the kernel would not let it set up.
	exitNoSandbox = 125
)

// InSandbox reports whether this process is in a sandbox.
func InSandbox() bool { return os.Getenv(stageVariable) == stageInside }

// EnterSandbox runs this program again in new namespaces, and returns nil there. Call it first in main. The original
// process exits with the program's status, once every process in the sandbox is dead and its files are deleted.
// If the kernel allows no sandbox, the error is [ErrUnavailable].
//
// Inside there is no network but loopback, /proc shows only the sandbox's processes, /etc/krb5.conf is empty, and
// [os.TempDir] is a new directory. prepare is called outside, with that directory, for work that needs the network.
func EnterSandbox(prepare func(dir string) error) error {
	switch os.Getenv(stageVariable) {
	case stageInside:
		return nil
	case stageInit:
		os.Exit(runInit())
	}
	status, err := runSandbox(prepare)
	if err == nil {
		os.Exit(status)
	}
	return err
}

func runSandbox(prepare func(dir string) error) (status int, err error) {
	dir, err := os.MkdirTemp("", "bobbin-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	if err := prepare(dir); err != nil {
		return 0, err
	}
	attr := diesWithParent()
	attr.Cloneflags = unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWUTS
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE}
	}
	runtime.LockOSThread() // the sandbox dies with the thread that started it
	defer runtime.UnlockOSThread()
	cmd, err := startAgain(attr, stageVariable+"="+stageInit, "TMPDIR="+dir)
	if err == nil {
		if err = cmd.Wait(); cmd.ProcessState.ExitCode() != exitNoSandbox {
			return cmd.ProcessState.ExitCode(), nil
		}
	}
	return 0, fmt.Errorf("%w: cannot make namespaces; run as root, or allow user namespaces: %w", ErrUnavailable, err)
}

// startAgain starts this program with more in its environment, and passes on the signals that ask it to end.
func startAgain(attr *syscall.SysProcAttr, env ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdin, os.Stdout, os.Stderr, attr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT)
	go func() {
		for s := range signals {
			if cmd.Process.Signal(s) != nil {
				signal.Stop(signals)
				return
			}
		}
	}()
	return cmd, nil
}

// runInit is process 1. When it returns, the kernel kills whatever is left in the sandbox.
func runInit() (status int) {
	if err := setUpNamespaces(); err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		return exitNoSandbox
	}
	cmd, err := startAgain(nil, stageVariable+"="+stageInside)
	for err == nil || errors.Is(err, unix.EINTR) {
		var (
			pid   int
			ended unix.WaitStatus
		)
		if pid, err = unix.Wait4(-1, &ended, 0, nil); pid == cmd.Process.Pid {
			if ended.Signaled() {
				return 128 + int(ended.Signal())
			}
			return ended.ExitStatus()
		}
	}
	fmt.Fprintln(os.Stderr, "sandbox:", err)
	return 1
}

func setUpNamespaces() error {
	if os.Getpid() != 1 {
		return errors.New(stageVariable + " is set outside a sandbox")
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	// Containers do not inherit KRB5_CONFIG, and Hadoop reads this file even without Kerberos.
	if err := unix.Mount(os.DevNull, "/etc/krb5.conf", "", unix.MS_BIND, ""); err != nil && !errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("hiding /etc/krb5.conf: %w", err)
	}
	// Java insists on resolving the machine's name, and the real one may lead off loopback.
	if err := unix.Sethostname([]byte("localhost")); err != nil {
		return fmt.Errorf("setting the host name: %w", err)
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("bringing up loopback", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
}

func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL} }
