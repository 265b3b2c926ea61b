package settings

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTerminal(t *testing.T) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	if err := errors.Join(err, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)); err != nil {
		t.Fatal(err)
	}
	tty := &terminal{device: fmt.Sprint("/dev/pts/", number)}
	held, err := os.OpenFile(tty.device, os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()

	screen := make(chan string)
	go func() {
		var shown strings.Builder
		output := bufio.NewReader(keyboard)
		for _, keys := range []string{"hunter2\r", "yes\r", "\x03"} {
			text, _ := output.ReadString('?')
			shown.WriteString(text)
			fmt.Fprint(keyboard, keys)
		}
		screen <- shown.String()
	}()
	for _, want := range []string{"hunter2", "yes"} {
		got, err := tty.ask(t.Context(), "What?", want == "yes")
		equal(t, []any{got, err}, []any{want, nil})
	}
	for range 2 { // Ctrl-C answers every later question too
		if _, err := tty.ask(t.Context(), "What?", false); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
	if shown := <-screen; strings.Contains(shown, "hunter2") || !strings.Contains(shown, "yes") {
		t.Errorf("the screen shows %q", shown)
	}
	if state, err := unix.IoctlGetTermios(int(held.Fd()), unix.TCGETS); err != nil || state.Lflag&unix.ECHO == 0 {
		t.Errorf("the echo is still off (%v)", err)
	}
}
