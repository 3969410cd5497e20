// Package shell has the few programs that every simulated container can run. They answer as BusyBox's do.
package shell

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/fakecluster/fakecluster/kubeletsim/internal/files"
)

// A Program runs a command, whose first word is its name, and returns the exit code.
// An error says that it could not be simulated.
type Program func(args []string, stdout, stderr io.Writer) (int, error)

// A System is what programs see of their container.
type System struct {
	Files          files.Tree
	Hostname, FQDN string
	Env            map[string]string
	// Scripted returns a script's program of that name, or nil. It comes before a built-in one.
	Scripted func(name string) Program

	shells int // that have been started
}

// A call is one run of a built-in program.
type call struct {
	*System
	name           string
	flags          string
	operands       []string
	stdout, stderr io.Writer
	code           int
}

type builtIn struct {
	flags string // the letters that it takes
	run   func(*call)
}

var builtIns = map[string]builtIn{
	"cat":      {"", each(cat)},
	"echo":     {"n", echo},
	"false":    {"", func(c *call) { c.code = 1 }},
	"hostname": {"f", hostname},
	"ls":       {"", ls},
	"mkdir":    {"p", each(mkdir)},
	"printenv": {"", each(printenv)},
	"rm":       {"rf", each(rm)},
	"touch":    {"", each(touch)},
	"true":     {"", func(*call) {}},
}

// Run runs a command.
func (s *System) Run(args []string, stdout, stderr io.Writer) (int, error) {
	name := path.Base(args[0])
	if program := s.Scripted(name); program != nil {
		return program(args, stdout, stderr)
	}
	if (name == "sh" || name == "bash") && len(args) == 3 && args[1] == "-c" {
		return s.interpret(args[2], stdout, stderr)
	}
	program, ok := builtIns[name]
	if !ok {
		return 0, fmt.Errorf("%q is not simulated: answer it with kubeletsim.OnExec", strings.Join(args, " "))
	}
	c := &call{System: s, name: name, operands: args[1:], stdout: stdout, stderr: stderr}
	for len(c.operands) > 0 && strings.HasPrefix(c.operands[0], "-") {
		if strings.Trim(c.operands[0][1:], program.flags) != "" || c.operands[0] == "-" {
			if name == "echo" && strings.Trim(c.operands[0][1:], "nEe") != "" { // it is just a word
				break
			}
			return 0, fmt.Errorf("%s %s is not simulated: answer it with kubeletsim.OnExec", name, c.operands[0])
		}
		c.flags, c.operands = c.flags+c.operands[0], c.operands[1:]
	}
	program.run(c)
	return c.code, nil
}

func (c *call) has(flag string) bool { return strings.Contains(c.flags, flag) }

func (c *call) print(text string) { _, _ = io.WriteString(c.stdout, text) } // it is in memory

// check reports a failure about a file. The format has a place for its name.
func (c *call) check(err error, format, name string) {
	if err != nil {
		c.fail(fmt.Sprintf(format, name) + ": " + describe(err))
	}
}

func (c *call) fail(message string) {
	c.code = 1
	_, _ = io.WriteString(c.stderr, c.name+": "+message+"\n")
}

func describe(err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return "No such file or directory"
	}
	text := errors.Unwrap(err).Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

func each(run func(c *call, operand string)) func(*call) {
	return func(c *call) {
		for _, operand := range c.operands {
			run(c, operand)
		}
	}
}

func cat(c *call, name string) {
	data, err := c.Files.ReadFile(name)
	if c.print(string(data)); errors.Is(err, files.ErrIsDirectory) {
		c.fail("read error: Is a directory")
	} else {
		c.check(err, "can't open '%s'", name)
	}
}

func echo(c *call) {
	if c.print(strings.Join(c.operands, " ")); !c.has("n") {
		c.print("\n")
	}
}

func hostname(c *call) {
	if c.has("f") {
		c.print(c.FQDN + "\n")
	} else {
		c.print(c.Hostname + "\n")
	}
}

func ls(c *call) {
	if len(c.operands) == 0 {
		c.operands = []string{"/"}
	}
	for _, name := range c.operands {
		names, err := c.Files.ReadDir(name)
		if errors.Is(err, files.ErrNotDirectory) {
			c.print(name + "\n")
			continue
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return name[0] == '.' }) {
			c.print(name + "\n")
		}
		c.check(err, "%s", name)
	}
}

func mkdir(c *call, name string) {
	if _, err := c.Files.ReadDir(name); err == nil && !c.has("p") {
		c.fail("can't create directory '" + name + "': File exists")
	} else {
		c.check(c.Files.MkdirAll(name), "can't create directory '%s'", name)
	}
}

func printenv(c *call, name string) {
	if value, ok := c.Env[name]; ok {
		c.print(value + "\n")
	} else {
		c.code = 1
	}
}

func rm(c *call, name string) {
	switch _, err := c.Files.ReadFile(name); {
	case errors.Is(err, files.ErrIsDirectory) && !c.has("r"):
		c.fail("'" + name + "' is a directory")
	case !errors.Is(err, fs.ErrNotExist):
		c.check(c.Files.RemoveAll(name), "can't remove '%s'", name)
	case !c.has("f"):
		c.check(err, "can't remove '%s'", name)
	}
}

func touch(c *call, name string) {
	if data, err := c.Files.ReadFile(name); !errors.Is(err, files.ErrIsDirectory) {
		c.check(c.Files.WriteFile(name, data), "%s", name)
	}
}

// exitCode reads the operand of exit.
func exitCode(args []string, last int) (int, error) {
	if len(args) < 2 {
		return last, nil
	}
	code, err := strconv.ParseUint(args[1], 10, 31)
	if err != nil {
		return 0, fmt.Errorf("exit %s: want a number", args[1])
	}
	return int(code % 256), nil
}
