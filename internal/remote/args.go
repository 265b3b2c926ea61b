package remote

import (
	"fmt"
	"strings"
)

// keyConfigFile carries -F among the options. No keyword can be spelled like it.
const keyConfigFile = "-F"

// CheckArgs reports the first of these arguments for ssh that cannot be honoured.
func CheckArgs(args []string) error {
	_, err := parseArgs(args)
	return err
}

// parseArgs turns ssh's command line into the options that it stands for.
func parseArgs(args []string) ([]option, error) {
	var list []option
	for len(args) > 0 {
		flags, isFlag := strings.CutPrefix(args[0], "-")
		if !isFlag || flags == "" {
			return nil, fmt.Errorf("ssh argument %q is not an option; if it belongs to the one before, quote them together", args[0])
		}
		args = args[1:]
		for flags != "" {
			flag, value := flags[0], ""
			flags = flags[1:]
			if strings.IndexByte("BDEFIJLOPQRSWbceilmopw", flag) >= 0 {
				if flags == "" && len(args) == 0 {
					return nil, fmt.Errorf("ssh argument -%c needs a value; put one after it", flag)
				}
				if value, flags = flags, ""; value == "" {
					value, args = args[0], args[1:]
				}
			}
			o, err := flagOption(flag, value)
			if err != nil {
				return nil, err
			}
			list = append(list, o...)
		}
	}
	return list, nil
}

func flagOption(flag byte, value string) ([]option, error) {
	keywords := map[byte]string{
		'b': "BindAddress", 'c': "Ciphers", 'i': "IdentityFile", 'J': "ProxyJump",
		'l': "User", 'm': "MACs", 'P': "Tag", 'p': "Port",
	}
	if name, ok := keywords[flag]; ok {
		return []option{newOption(name, value)}, nil
	}
	switch flag {
	case 'o':
		o, err := parseOption(value, "")
		if err != nil {
			return nil, err
		}
		return []option{o}, o.check()
	case 'F':
		return []option{{name: keyConfigFile, key: keyConfigFile, words: []string{value}}}, nil
	case '4':
		return []option{newOption("AddressFamily", "inet")}, nil
	case '6':
		return []option{newOption("AddressFamily", "inet6")}, nil
	case 'A':
		return []option{newOption("ForwardAgent", "yes")}, nil
	case 'a':
		return []option{newOption("ForwardAgent", "no")}, nil
	case '2', 'C', 'E', 'e', 'k', 'M', 'q', 'S', 'T', 't', 'v', 'X', 'x', 'Y', 'y':
		return nil, nil // compression, logging, terminals, X11 and multiplexing
	}
	return nil, fmt.Errorf("ssh argument -%c is not supported by the built-in SSH client; remove it for these hosts", flag)
}
