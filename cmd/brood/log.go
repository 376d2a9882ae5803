package main

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/text"
)

// newLogger returns the log of a command that a person runs. It writes warnings
// as plain lines, unless BROOD_LOG names another level, such as debug.
func newLogger(stderr io.Writer) zerolog.Logger {
	console := zerolog.ConsoleWriter{
		Out:        stderr,
		NoColor:    true,
		PartsOrder: []string{zerolog.LevelFieldName, zerolog.MessageFieldName},
		FormatLevel: func(level any) string {
			if level == zerolog.LevelWarnValue {
				level = "warning"
			}
			return fmt.Sprintf("brood: %s:", level)
		},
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

// newServiceLogger returns the agent's log: JSON lines, or plain lines on a terminal.
func newServiceLogger() zerolog.Logger {
	log := zerolog.New(os.Stderr).With().Timestamp().Logger()
	if isatty.IsTerminal(os.Stderr.Fd()) {
		log = newLogger(os.Stderr)
	}
	return log.Level(logLevel(zerolog.InfoLevel))
}

func logLevel(fallback zerolog.Level) zerolog.Level {
	level, err := zerolog.ParseLevel(os.Getenv("BROOD_LOG"))
	if err != nil || level == zerolog.NoLevel {
		return fallback
	}
	return level
}
