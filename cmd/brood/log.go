package main

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/text"
)

// newLogger returns the log of a command that a person runs: warnings, as
// plain lines on stderr. BROOD_LOG names another level, such as debug.
func newLogger(stderr io.Writer) zerolog.Logger {
	console := zerolog.ConsoleWriter{
		Out:           stderr,
		NoColor:       true,
		PartsOrder:    []string{zerolog.LevelFieldName, zerolog.MessageFieldName},
		FormatLevel:   func(level any) string { return fmt.Sprintf("brood: %s:", level) },
		FormatMessage: func(message any) string { return text.Safe(fmt.Sprint(message)) },
		// The cause gets a line of its own, without zerolog's quotes.
		FormatErrFieldName: func(any) string { return "\n  " },
		FormatErrFieldValue: func(quoted any) string {
			cause, err := strconv.Unquote(fmt.Sprint(quoted))
			if err != nil {
				cause = fmt.Sprint(quoted)
			}
			return text.Safe(cause)
		},
	}
	return zerolog.New(console).Level(logLevel(zerolog.WarnLevel))
}

func logLevel(fallback zerolog.Level) zerolog.Level {
	level, err := zerolog.ParseLevel(os.Getenv("BROOD_LOG"))
	if err != nil || level == zerolog.NoLevel {
		return fallback
	}
	return level
}
