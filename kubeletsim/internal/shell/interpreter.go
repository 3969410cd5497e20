package shell

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// maxShells ends a script that calls itself.
const maxShells = 1000

// A command is one of a list, unexpanded.
type command struct {
	after    string // the operator before it
	words    []string
	redirect string // ">" or ">>"
	target   string
}

const (
	variable     = `\$\w+|\$\{\w+\}`
	substitution = `\$\([^()]*\)`
	plain        = "[^\\s;&|<>()$`\\\\\"'*?~#{}\\[]+"
	quoted       = `"(?:` + variable + `|` + substitution + "|[^\"$`\\\\])*\""
	part         = `'[^']*'|` + quoted + `|` + variable + `|` + substitution + `|` + plain
)

var (
	tokenPattern     = regexp.MustCompile(`^[ \t]*(&&|\|\||;|\n|>>|>|(?:` + part + `)+)`)
	partPattern      = regexp.MustCompile(part)
	expansionPattern = regexp.MustCompile(variable + `|` + substitution)
	streamPattern    = regexp.MustCompile(`^[ \t]*\d>`)
)

// parse reads all that is simulated of the shell's language: words, quotes, variables, $(…), > and >>, and lists.
func parse(text string) ([]command, error) {
	list := []command{{after: ";"}}
	for rest := strings.TrimRight(text, " \t"); rest != ""; {
		match, c := tokenPattern.FindStringSubmatch(rest), &list[len(list)-1]
		awaitsTarget := c.redirect != "" && c.target == ""
		if match == nil || streamPattern.MatchString(rest) || c.redirect != "" && match[1][0] == '>' || awaitsTarget && isOperator(match[1]) {
			return nil, fmt.Errorf("the shell's syntax at %q is not simulated: answer sh with kubeletsim.OnExec", strings.TrimSpace(rest))
		}
		switch token := match[1]; {
		case isOperator(token):
			list = append(list, command{after: token})
		case token[0] == '>':
			c.redirect = token
		case awaitsTarget:
			c.target = token
		default:
			c.words = append(c.words, token)
		}
		rest = rest[len(match[0]):]
	}
	if last := list[len(list)-1]; last.redirect != "" && last.target == "" {
		return nil, fmt.Errorf("%q lacks a file after %s", text, last.redirect)
	}
	return list, nil
}

func isOperator(token string) bool { return strings.ContainsAny(token[:1], "&|;\n") }

func (s *System) interpret(text string, stdout, stderr io.Writer) (code int, err error) {
	if s.shells++; s.shells > maxShells {
		return 0, fmt.Errorf("a command that starts more than %d shells is not simulated", maxShells)
	}
	list, err := parse(text)
	for i := 0; err == nil && i < len(list); i++ {
		c := list[i]
		if c.after == "&&" && code != 0 || c.after == "||" && code == 0 || len(c.words) == 0 && c.redirect == "" {
			continue
		}
		x := expander{System: s, stderr: stderr}
		args, target := x.fields(c.words...), strings.Join(x.fields(c.target), " ")
		switch {
		case x.err != nil:
			return 0, x.err
		case len(args) > 0 && args[0] == "exit":
			return exitCode(args, code)
		case len(args) == 0:
			args = []string{"true"}
		}
		if c.redirect == "" {
			code, err = s.Run(args, stdout, stderr)
		} else {
			code, err = s.runInto(target, c.redirect == ">>", args, stderr)
		}
	}
	return code, err
}

// runInto runs a command with a file as its output.
func (s *System) runInto(name string, appending bool, args []string, stderr io.Writer) (int, error) {
	if name == "/dev/null" {
		return s.Run(args, io.Discard, stderr)
	}
	var data []byte
	if appending {
		data, _ = s.Files.ReadFile(name) // it need not exist
	}
	if err := s.Files.WriteFile(name, data); err != nil {
		_, _ = fmt.Fprintf(stderr, "sh: can't create %s: %s\n", name, describe(err))
		return 1, nil
	}
	output := bytes.NewBuffer(data)
	code, err := s.Run(args, output, stderr)
	if err == nil {
		err = s.Files.WriteFile(name, output.Bytes())
	}
	return code, err
}

// An expander keeps the first error of the substitutions that it runs.
type expander struct {
	*System
	stderr io.Writer
	err    error
}

// fields expands words, and splits what unquoted expansions give.
func (x *expander) fields(words ...string) (fields []string) {
	for _, word := range words {
		joins := false
		add := func(text string) {
			if !joins {
				fields = append(fields, "")
			}
			fields[len(fields)-1], joins = fields[len(fields)-1]+text, true
		}
		for _, part := range partPattern.FindAllString(word, -1) {
			switch part[0] {
			case '\'':
				add(part[1 : len(part)-1])
			case '"':
				add(expansionPattern.ReplaceAllStringFunc(part[1:len(part)-1], x.expand))
			case '$':
				for _, r := range x.expand(part) {
					if strings.ContainsRune(" \t\n", r) {
						joins = false
					} else {
						add(string(r))
					}
				}
			default:
				add(part)
			}
		}
	}
	return fields
}

func (x *expander) expand(text string) string {
	if text[1] != '(' {
		return x.Env[strings.Trim(text, "${}")]
	}
	var output strings.Builder
	if _, err := x.interpret(text[2:len(text)-1], &output, x.stderr); x.err == nil {
		x.err = err
	}
	return strings.TrimRight(output.String(), "\n")
}
