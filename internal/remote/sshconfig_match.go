package remote

import (
	"context"
	"net"
	"os/exec"
	"path"
	"slices"
	"strings"
)

// match reports whether all the criteria of a Match line hold.
func (w *configWalk) match(ctx context.Context, o option) (bool, error) {
	all := true
	for words := o.words; len(words) > 0; {
		word, negated := strings.CutPrefix(words[0], "!")
		criterion, argument, joined := strings.Cut(word, "=")
		criterion, words = strings.ToLower(criterion), words[1:]
		if !joined && !slices.Contains([]string{"all", "canonical", "final"}, criterion) {
			if len(words) == 0 {
				return false, o.errorf("%s needs an argument", criterion)
			}
			argument, words = words[0], words[1:]
		}
		if criterion == "exec" && !all {
			continue
		}
		holds, err := w.holds(ctx, o, criterion, argument)
		if err != nil {
			return false, err
		}
		all = all && holds != negated
	}
	return all, nil
}

func (w *configWalk) holds(ctx context.Context, o option, criterion, argument string) (bool, error) {
	patterns := strings.Split(argument, ",")
	switch criterion {
	case "all":
		return true, nil
	case "canonical", "final":
		w.wantedFinal = w.wantedFinal || criterion == "final"
		return w.final, nil
	case "host":
		return matchesList(strings.Split(strings.ToLower(argument), ","), w.hostName()), nil
	case "originalhost":
		return matchesList(strings.Split(strings.ToLower(argument), ","), strings.ToLower(w.alias)), nil
	case "user":
		return matchesList(patterns, w.user()), nil
	case "localuser":
		return matchesList(patterns, w.dialer.self.name), nil
	case "tagged":
		return matchesList(patterns, w.text("tag", "")), nil
	case "sessiontype":
		return matchesList(patterns, "exec"), nil
	case "command", "version": // these describe a run of ssh itself
		return false, nil
	case "localnetwork":
		return onNetwork(patterns), nil
	case "exec":
		command := w.expandCommand(o, argument)
		if err := w.err(); err != nil {
			return false, err
		}
		return exec.CommandContext(ctx, "/bin/sh", "-c", command).Run() == nil, nil
	}
	return false, o.errorf("unknown criterion %q; check its spelling in ssh_config(5)", criterion)
}

func onNetwork(ranges []string) bool {
	addrs, _ := net.InterfaceAddrs() // without them, no network is local
	return slices.ContainsFunc(ranges, func(cidr string) bool {
		_, network, err := net.ParseCIDR(cidr)
		return err == nil && slices.ContainsFunc(addrs, func(addr net.Addr) bool {
			own, ok := addr.(*net.IPNet)
			return ok && network.Contains(own.IP)
		})
	})
}

// matchesList reports whether name fits one of the patterns and none of those that start with !.
func matchesList(patterns []string, name string) bool {
	found := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		// Only * and ? are special to ssh.
		pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, `\`, `\\`), "[", `\[`)
		if fits, _ := path.Match(pattern, name); fits {
			if negated {
				return false
			}
			found = true
		}
	}
	return found
}
