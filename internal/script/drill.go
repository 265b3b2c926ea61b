package script

import "strconv"

// Drill restores a snapshot in a scratch directory within Dir, and starts a lone etcd on it.
type Drill struct {
	Dir, Bin string
	// Tool is etcdutl or etcdctl.
	Tool, Arch  string
	Size, Quota int64
	// CountAt is the revision at which to count the keys. With 0, they are not counted.
	CountAt int64
	// Programs are those that Bin lacks.
	Programs []Program
}

// Program is a file that comes through standard input.
type Program struct {
	Name string
	Size int64
}

// Run reads the programs and then the snapshot. It leaves a live member on the same disk room for its data and its log.
func (d Drill) Run() Script {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	room := 3*d.Size + 2*walSize
	var programs []string
	for _, p := range d.Programs {
		room += p.Size
		programs = append(programs, p.Name, number(p.Size))
	}
	return onDisk(source("drill.sh", prepend(programs, d.Dir, kib(room), d.Bin, d.Tool, d.Arch, number(d.Quota), number(d.CountAt))...))
}
