// Calls a URL as often as each line of input says, and looks only at the status. With "mended" it closes its responses.
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
)

func check(url string, mended bool) {
	response, err := http.Get(url)
	if err != nil {
		log.Fatal(err)
	}
	if mended {
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
	}
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		calls, _ := strconv.Atoi(lines.Text())
		for ; calls > 0; calls-- {
			check(os.Args[1], os.Args[2] == "mended")
		}
		fmt.Printf("{\"pid\": %d}\n", os.Getpid())
	}
}
