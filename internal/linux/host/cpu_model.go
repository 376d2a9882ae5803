package host

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
)

// cpuModel names the first CPU, or is empty.
func cpuModel() string {
	file, err := os.Open("/proc/cpuinfo")
	if err != nil {
		return ""
	}
	defer file.Close()
	return parseCPUModel(file)
}

// parseCPUModel reads no further than the first CPU, because the kernel formats each one as it is read.
func parseCPUModel(cpuinfo io.Reader) string {
	fields := map[string]string{}
	for lines := bufio.NewScanner(cpuinfo); lines.Scan() && lines.Text() != ""; {
		key, value, _ := strings.Cut(lines.Text(), ":")
		fields[strings.TrimSpace(key)] = strings.Join(strings.Fields(value), " ")
	}
	switch {
	case fields["CPU part"] != "":
		return fmt.Sprintf("Arm (implementer %s, part %s)", fields["CPU implementer"], fields["CPU part"])
	case fields["cpu family"] != "":
		// A hypervisor may give all generations one name.
		return fmt.Sprintf("%s (family %s, model %s)", fields["model name"], fields["cpu family"], fields["model"])
	}
	return ""
}
