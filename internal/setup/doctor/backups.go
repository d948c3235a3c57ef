package doctor

import (
	"fmt"
	"time"

	"readback/internal/setup/backup"
)

func (e *exam) backups() []Finding {
	section := e.Config.Backup
	if section == nil {
		return []Finding{{Note, "backup", "none is scheduled", "add backup: {every: 24h} to the config, or run: gateway backup --all"}}
	}
	const seeWhy = "the running gateway makes one within a minute, or logs why not: journalctl -u readback"
	dir := e.Config.BackupDir()
	found, err := backup.List(dir)
	switch {
	case err != nil:
		return []Finding{{Warn, "backup", err.Error(), "correct backup.dir, or run the doctor with sudo"}}
	case len(found) == 0:
		return []Finding{{Warn, "backup", dir + " has none yet", seeWhy}}
	}
	newest := fmt.Sprintf("the newest of %d in %s is from %s", len(found), dir, found[0].Made.Local().Format(time.DateTime))
	switch {
	case time.Since(found[0].Made) > section.Every.Std()+time.Hour:
		return []Finding{{Warn, "backup", newest + ", so one is overdue", seeWhy}}
	case section.Dir == "":
		return []Finding{{Note, "backup", newest + ", on the same card as the journal", "copy it elsewhere, or set backup.dir to another disk"}}
	}
	return []Finding{{OK, "backup", newest, ""}}
}
