//go:build browsers

package page

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// press presses a key as a keyboard does. chromedp.KeyEvent would type its
// character even after the page has taken the key.
func press(key string) chromedp.Action[chromedp.Void] {
	return send(input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: key})
}

// send calls a method of the browser's protocol.
func send[P, R any](method cdp.Command[P, R], params P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, method, params)
		return err
	})
}

// pointIn returns the point at a fraction of an element's width, which it scrolls into view.
func (p tab) pointIn(selector string, fraction float64) (x, y float64) {
	p.Helper()
	point := evaluate[[2]float64](p, fmt.Sprintf(`const node = $(%q);
		node.scrollIntoView({block: "center"});
		const box = node.getBoundingClientRect();
		[box.left + %v * box.width, box.top + box.height / 2];`, selector, fraction))
	return point[0], point[1]
}

// drag moves the mouse across a part of the timeline, between two fractions of its width.
func (p tab) drag(part string, from, to float64) {
	p.Helper()
	for _, step := range []struct {
		kind     input.DispatchMouseEventType
		fraction float64
	}{
		{"mouseMoved", from}, {"mousePressed", from}, {"mouseMoved", (from + to) / 2}, {"mouseMoved", to},
		{"mouseReleased", to},
	} {
		x, y := p.pointIn(part+" .u-over", step.fraction)
		event := input.DispatchMouseEventParams{Type: step.kind, X: x, Y: y, Button: "left", ClickCount: 1}
		p.do(send(input.DispatchMouseEvent, event))
	}
}

func (p tab) tap(selector string, fraction float64) {
	p.Helper()
	x, y := p.pointIn(selector, fraction)
	start := input.DispatchTouchEventParams{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: x, Y: y}}}
	end := input.DispatchTouchEventParams{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}}
	p.do(send(input.DispatchTouchEvent, start), send(input.DispatchTouchEvent, end))
}

func (p tab) click(selector string) {
	p.Helper()
	x, y := p.pointIn(selector, 0.5)
	p.do(chromedp.MouseClickXY(x, y))
}

// usePhone loads the page again on a small touch screen.
func (p tab) usePhone() {
	p.Helper()
	screen := emulation.SetDeviceMetricsOverrideParams{Width: 360, Height: 640, DeviceScaleFactor: 2, Mobile: true}
	touch := emulation.SetTouchEmulationEnabledParams{Enabled: true}
	p.do(send(emulation.SetDeviceMetricsOverride, screen), send(emulation.SetTouchEmulationEnabled, touch))
	p.do(chromedp.Reload())
}

func (p tab) back() {
	p.Helper()
	evaluate[bool](p, "history.back(); true")
}
