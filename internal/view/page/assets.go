package page

import (
	"embed"
	"strings"
)

//go:embed assets/*.js assets/*.css assets/*.html uplot/*.js uplot/*.css uplot/LICENSE
var files embed.FS

func asset(path string) string {
	content, err := files.ReadFile(path)
	if err != nil {
		panic(err) // The paths are constants.
	}
	return string(content)
}

func joinAssets(extension string, names ...string) string {
	var all strings.Builder
	for _, name := range names {
		all.WriteString(asset("assets/" + name + extension))
	}
	return all.String()
}

func styleSheet() string {
	return asset("uplot/uPlot.min.css") + joinAssets(".css", "colours", "style", "timeline", "marks", "tree")
}

// script returns the scripts in one scope. Each uses only those before it while it loads.
func script() string {
	return asset("uplot/uPlot.iife.min.js") + "{\n" + joinAssets(".js",
		"common", "format", "theme", "processes", "marks", "view", "jump",
		"plot", "annotations", "memory", "cpu", "labels", "lanes_draw", "lanes", "timeline",
		"mark_search", "mark_rows", "mark_table", "filter", "process_detail", "tree", "main") + "}\n"
}

func historyStyleSheet() string {
	return asset("uplot/uPlot.min.css") + joinAssets(".css", "colours", "style", "history")
}

func historyScript() string {
	return asset("uplot/uPlot.iife.min.js") + "{\n" + joinAssets(".js", "common", "format", "theme", "history") + "}\n"
}

// lightColour returns the value of one of the style sheet's colours in the light theme.
func lightColour(name string) string {
	_, rest, _ := strings.Cut(asset("assets/colours.css"), "--"+name+": light-dark(")
	colour, _, _ := strings.Cut(rest, ",")
	return colour
}
