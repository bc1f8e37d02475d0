package early

import "os"

// A Run is one run of a hook, with all that the daemon needs to stand in for it.
type Run struct {
	Build         int64
	Parent        int
	Args, Environ []string
	Payload       []byte
}

// Build tells this program's file from another version's. It is 0 if that is unknown.
func Build() int64 {
	exe, err := os.Executable()
	if err != nil {
		return 0
	}
	info, err := os.Stat(exe)
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano() ^ info.Size()
}

const numberSize = 8

// Encode writes the mark, four numbers, the arguments and variables with a zero after each, and the payload.
func (r Run) Encode() []byte {
	frame := append(make([]byte, 0, 8<<10), Mark)
	for _, number := range []int64{r.Build, int64(r.Parent), int64(len(r.Args)), int64(len(r.Environ))} {
		for i := range numberSize {
			frame = append(frame, byte(number>>(8*i)))
		}
	}
	for _, words := range [][]string{r.Args, r.Environ} {
		for _, word := range words {
			frame = append(append(frame, word...), 0)
		}
	}
	return append(frame, r.Payload...)
}

// Decode reads what [Run.Encode] wrote.
func Decode(frame []byte) (r Run, ok bool) {
	var numbers [4]int64
	const head = 1 + len(numbers)*numberSize
	if len(frame) < head {
		return r, false
	}
	for i, b := range frame[1:head] {
		numbers[i/numberSize] |= int64(b) << (8 * (i % numberSize))
	}
	r.Build, r.Parent = numbers[0], int(numbers[1])
	start := head
	for i := head; i < len(frame) && int64(len(r.Args)+len(r.Environ)) < numbers[2]+numbers[3]; i++ {
		switch {
		case frame[i] != 0:
			continue
		case int64(len(r.Args)) < numbers[2]:
			r.Args = append(r.Args, string(frame[start:i]))
		default:
			r.Environ = append(r.Environ, string(frame[start:i]))
		}
		start = i + 1
	}
	r.Payload = frame[start:]
	return r, len(r.Args) > 0 && int64(len(r.Environ)) == numbers[3]
}

// Getenv reads the run's environment.
func (r Run) Getenv(name string) string {
	for _, variable := range r.Environ {
		if len(variable) > len(name) && variable[len(name)] == '=' && variable[:len(name)] == name {
			return variable[len(name)+1:]
		}
	}
	return ""
}
