//go:build slow

package pi

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"readback/interop/peer"
)

// The guest's files beyond Debian's own. It boots systemd, with a root shell on the serial line.
var guestFiles = map[string]string{
	// A service's sandbox cannot be built on the kernel's first root, so that is mounted over itself.
	"init": "#!/bin/sh\nmount --bind / /mnt && cd /mnt && mount --move . / && exec chroot . /lib/systemd/systemd\n",

	"etc/passwd":     "root:x:0:0::/root:/bin/sh\n",
	"etc/group":      "root:x:0:\n",
	"etc/machine-id": "",
	"etc/systemd/system/shell.service": "[Service]\nExecStart=/bin/sh -c 'stty -echo; echo shell-is-up; PS1= exec /bin/sh'\n" +
		"StandardInput=tty\nTTYPath=/dev/ttyAMA0\n",
	"etc/systemd/system/multi-user.target.d/shell.conf": "[Unit]\nWants=shell.service\n",
}

// debian returns a directory with Debian's arm64 kernel, a Pi 3's device tree, and a small system as a cpio archive.
// Its apt state is its own, so the host's is not touched.
func debian(t *testing.T) string {
	peer.Apt(t, "cpio", "cpio")
	return peer.Cached(t, "pi-debian-arm64-1", func(dir string) {
		work := t.TempDir()
		write(t, work, map[string]string{"status": "", "lists/partial/.keep": "", "cache/archives/partial/.keep": ""})
		apt := func(program string, args ...string) string {
			return peer.Run(t, work, program, append([]string{
				"-o", "APT::Architecture=arm64", "-o", "APT::Architectures=arm64", "-o", "Dir::Cache=" + work + "/cache",
				"-o", "Dir::Cache::Archives=" + work + "/cache/archives", "-o", "Dir::State::Lists=" + work + "/lists",
				"-o", "Dir::State::status=" + work + "/status", "-o", "Debug::NoLocking=1",
			}, args...)...)
		}
		apt("apt-get", "update")
		kernel := "linux-image-arm64"
		if strings.Contains(apt("apt-cache", "pkgnames", "linux-image-6.12"), "linux-image-6.12-arm64\n") {
			kernel = "linux-image-6.12-arm64" // Debian 12's default kernel is older than Raspberry Pi OS's
		}
		_, depends, _ := strings.Cut(apt("apt-cache", "depends", kernel), "Depends: linux-image")
		apt("apt-get", "download", "linux-image"+strings.Fields(depends)[0])
		peer.Run(t, work, "sh", "-ec", `dpkg-deb --fsys-tarfile linux-image-*.deb | tar x --wildcards './boot/vmlinuz*' '*/bcm2837-rpi-3-b.dtb'
			mv boot/vmlinuz* "$0/kernel"; find usr -name '*.dtb' -exec mv {} "$0/pi3.dtb" \;`, dir)

		apt("apt-get", "install", "--download-only", "--yes", "--no-install-recommends",
			"systemd", "udev", "dpkg", "passwd", "dash", "coreutils", "util-linux", "mount", "grep", "sed", "diffutils", "libc-bin", "base-files")
		root := filepath.Join(work, "root")
		debs, err := filepath.Glob(work + "/cache/archives/*.deb")
		peer.Must(t, err)
		var status strings.Builder
		for _, deb := range debs {
			peer.Run(t, "", "dpkg-deb", "--extract", deb, root)
			status.WriteString(peer.Run(t, "", "dpkg-deb", "--field", deb, "Package", "Version", "Architecture", "Maintainer", "Description"))
			status.WriteString("Status: install ok installed\n\n")
		}
		write(t, root, guestFiles)
		write(t, root, map[string]string{"var/lib/dpkg/status": status.String(), "mnt/.keep": ""})
		peer.Must(t, os.Chmod(filepath.Join(root, "init"), 0o755))
		peer.Run(t, root, "sh", "-c", "rm -rf usr/share/doc usr/share/locale usr/share/man usr/lib/*/gconv")
		peer.Must(t, os.WriteFile(filepath.Join(dir, "system.cpio"), archive(t, root), 0o644))
	})
}

func write(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		peer.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		peer.Must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func archive(t *testing.T, root string) []byte {
	return []byte(peer.Run(t, root, "sh", "-c", "find . -mindepth 1 | cpio --quiet -o -H newc -R 0:0"))
}

// initrd is the system with some more files, and the package in /proof.
func initrd(t *testing.T, files map[string]string) string {
	extra := t.TempDir()
	write(t, extra, files)
	peer.Run(t, "", "cp", dist(t, "readback_arm64.deb"), filepath.Join(extra, "proof/readback.deb"))
	system, err := os.ReadFile(filepath.Join(debian(t), "system.cpio"))
	peer.Must(t, err)
	path := filepath.Join(t.TempDir(), "initrd")
	peer.Must(t, os.WriteFile(path, append(system, archive(t, extra)...), 0o644))
	return path
}
