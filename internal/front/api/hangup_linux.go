package api

import "golang.org/x/sys/unix"

func hungUp(fd uintptr) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}, 0) // an error gives -1
	return ready > 0
}
