package script

// Systemctl runs systemctl.
func Systemctl(args ...string) Script { return Command("systemctl", args...) }

// DaemonReload has systemd read its unit files again.
func DaemonReload() Script { return Systemctl("daemon-reload") }

// Enable is systemctl's, and outlasts a loss of power.
func Enable(args ...string) Script { return file("unit-links.sh", prepend(args, "enable")...) }

// Disable is systemctl's, and outlasts a loss of power.
func Disable(args ...string) Script { return file("unit-links.sh", prepend(args, "disable")...) }

// StartUnit enables and starts a unit, and does not wait for it.
func StartUnit(unit string) Script {
	return Join(Enable("--no-reload", unit), file("unit-start.sh", unit))
}

// StopUnit stops a unit, if its file is there.
func StopUnit(unit, unitFile string) Script { return file("unit-stop.sh", unit, unitFile) }

// RemoveUnit deletes the files of a stopped unit.
func RemoveUnit(unit string, paths ...string) Script {
	return file("unit-remove.sh", prepend(paths, unit)...)
}

// UnitLog prints the last lines of a unit.
func UnitLog(unit string) Script {
	return Join(Command("journalctl", "--sync"), Command("journalctl", "-u", unit, "-n", "100", "-o", "cat", "--no-pager", "-q"))
}

// EnableTimer starts a timer anew. It is enabled last, so that a later run can judge by that.
func EnableTimer(timer string) Script {
	return Join(DaemonReload(), Systemctl("restart", timer), Enable(timer))
}

// RemoveTimer stops a timer, and deletes its files.
func RemoveTimer(timer string, paths ...string) Script {
	return file("timer-remove.sh", prepend(paths, timer)...)
}

// TimerAge prints when a timer's link was made, in Unix time.
func TimerAge(link string) Script { return file("timer-age.sh", link) }
