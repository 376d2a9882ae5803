package program

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// jvmOptionsWithValue are the options of the java launcher that take the next argument.
var jvmOptionsWithValue = []string{
	"-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path", "--add-modules",
	"--limit-modules", "--add-exports", "--add-opens", "--add-reads", "--patch-module", "--enable-native-access",
	"--source", "-d", "--describe-module",
}

var qualifiedClass = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-z][a-z0-9_]*\.)+[A-Z][\w$]*$`)
})

// jvmMain returns the jar, source file or main class in the arguments of java.
func jvmMain(args []string) (main string, isClass bool) {
	// An @file may name the main class, and the arguments after it then belong to the program.
	// So after an @file, an argument counts only if it looks like a jar or a class.
	var isJar, afterFile bool
	for ; len(args) > 0; args = args[1:] {
		arg := strings.TrimPrefix(args[0], "--module=")
		switch {
		case len(args) > 1 && slices.Contains(jvmOptionsWithValue, arg):
			args = args[1:]
		case strings.HasPrefix(arg, "-"):
			isJar = isJar || arg == "-jar"
		case strings.HasPrefix(arg, "@"):
			afterFile = true
		case isJar && (!afterFile || path.Ext(arg) != ""):
			return arg, false
		case afterFile && !qualifiedClass().MatchString(path.Base(arg)):
			return "", false
		default:
			// The base name of MODULE/CLASS is the class.
			return arg, path.Ext(arg) != ".java"
		}
	}
	return "", false
}

// simpleClassName returns the "Main" of "org.example.Main".
func simpleClassName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }
