package remote

import (
	_ "embed"
	"strings"
)

// Each script says at its top which arguments it takes.
var (
	//go:embed scripts/files.sh
	filesScript string
	//go:embed scripts/loader.sh
	loaderScript string
	//go:embed scripts/proxy.sh
	proxyScript string
	//go:embed scripts/relay.sh
	relayScript string
	//go:embed scripts/stage.sh
	stageScript string
	//go:embed scripts/terminate.sh
	terminateScript string
)

// loader is loader.sh as it goes on a command line.
var loader = joinLines(loaderScript)

// joinLines returns a script as one line, without its comments.
func joinLines(script string) string {
	var code []string
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			code = append(code, line)
		}
	}
	return strings.Join(code, " ")
}

// withArgs returns a script that sees args as $1, $2 and so on.
func withArgs(script string, args ...string) string {
	return call("set --", args...) + script
}

// call returns the line that runs a command with args.
func call(command string, args ...string) string {
	return command + " " + quoteAll(args) + "\n"
}
