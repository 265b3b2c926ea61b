package main

import "github.com/spf13/cobra"

// completionCommand stands in for cobra's own, which answers an unknown shell with its help text and exit code 0.
func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion {bash | zsh | fish}",
		Short: "Print the script that completes commands in a shell",
		Example: `  etcdspray completion bash >~/.local/share/bash-completion/completions/etcdspray
  etcdspray completion zsh >"${fpath[1]}/_etcdspray"
  etcdspray completion fish >~/.config/fish/completions/etcdspray.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "zsh":
				return cmd.Root().GenZshCompletion(a.out)
			case "fish":
				return cmd.Root().GenFishCompletion(a.out, true)
			}
			return cmd.Root().GenBashCompletionV2(a.out, true)
		},
	}
}
