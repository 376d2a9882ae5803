package summary

import (
	"strings"

	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// breakdown shows what the peak was made of, unless it was small or nearly all of one kind. The heaviest kinds
// get a row and a bar each. The last row names the others with their shares, so that little is left unexplained.
func (p *page) breakdown() {
	peak, _ := p.r.Headline()
	entries, unnamed := p.d.Kinds.Parts()
	rows := p.room[kinds]
	if rows == 0 || !digest.IsNotable(peak) || len(entries) == 0 || *entries[0].Bytes >= *peak-*peak/50 {
		return
	}
	var alone int
	for alone < min(rows, len(entries)) && *entries[alone].Bytes >= *peak/100 {
		alone++
	}
	rest := *peak - sum(entries[:alone])
	if alone == rows && rest >= *peak/100 {
		alone--
		rest += *entries[alone].Bytes
	}
	if alone == len(entries) && rest >= *peak/100 {
		entries = append(entries, digest.Entry{Bytes: &unnamed, What: digest.OtherProcesses})
		alone, rest = len(entries), 0
	}
	label := "At peak"
	for _, lines := range p.bars(entries[:alone], *peak) {
		p.entry(label, text.MaybeBytes(entries[0].Bytes), plain, lines)
		entries, label = entries[1:], ""
	}
	if rest < *peak/100 {
		return
	}
	figure := text.Bytes(rest)
	if alone == 0 {
		figure = "" // It is the peak.
	}
	p.entry(label, figure, plain, shares(entries, unnamed, *peak))
}

func sum(entries []digest.Entry) (total uint64) {
	for _, e := range entries {
		total += *e.Bytes
	}
	return total
}

// bars returns the lines of each entry: its name, a bar and its share.
func (p *page) bars(entries []digest.Entry, peak uint64) (all [][]string) {
	// Long names take their room from the bars.
	const minWidth, maxWidth, shareWidth = 18, 36, len(" 100%")
	width := minWidth
	for _, e := range entries {
		width = min(max(width, columns(text.Safe(e.What))), maxWidth)
	}
	for _, e := range entries {
		share := digest.Share(*e.Bytes, peak)
		if p.Blocks {
			drawn := bar(*e.Bytes, peak, wordsWidth-width-1-shareWidth)
			share = strings.TrimLeft(p.paint(cyan, drawn)+" ", " ") + p.paint(faint, share)
		}
		name := wrap(e.What, width)
		name[0] += strings.Repeat(" ", width+1-columns(name[0])) + share
		all = append(all, name)
	}
	return all
}

// shares lists as many entries as fit one line, such as "gpu 6%, utility 5%, the rest 3%".
// It takes up to three lines where fewer would leave over a tenth of the peak unnamed.
func shares(entries []digest.Entry, unnamed, peak uint64) []string {
	const maxLines = 3
	var named []string
	rest := sum(entries) + unnamed
	lines := []string{digest.OtherProcesses + " " + digest.Share(rest, peak)}
	for _, e := range entries {
		named = append(named, e.What+" "+digest.Share(*e.Bytes, peak))
		words := strings.Join(named, ", ")
		if after := rest - *e.Bytes; after >= peak/100 {
			words += ", the rest " + digest.Share(after, peak)
		}
		longer := wrap(words, wordsWidth)
		isWorthALine := rest > peak/10 && (len(longer) <= maxLines || len(named) == 1)
		if *e.Bytes < peak/100 || len(longer) > len(lines) && !isWorthALine {
			break
		}
		lines = longer
		rest -= *e.Bytes
	}
	return lines
}
