package main

import (
	"bufio"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/beltran/gohive/hiveserver"

	"skep/hs2/client"
)

type column struct {
	name    string
	numeric bool
}

func columnsOf(described []*hiveserver.TColumnDesc) []column {
	columns := make([]column, len(described))
	for i, d := range described {
		id := d.TypeDesc.Types[0].PrimitiveEntry.Type
		numeric := id >= hiveserver.TTypeId_TINYINT_TYPE && id <= hiveserver.TTypeId_DOUBLE_TYPE || id == hiveserver.TTypeId_DECIMAL_TYPE
		columns[i] = column{d.ColumnName, numeric}
	}
	return columns
}

func header(columns []column) (row client.Row) {
	for _, c := range columns {
		row = append(row, &c.name)
	}
	return row
}

func cells(row client.Row, null string) []string {
	texts := make([]string, len(row))
	for i, text := range row {
		if texts[i] = null; text != nil {
			texts[i] = *text
		}
	}
	return texts
}

// output prints a result as its rows arrive.
type output interface {
	add(rows []client.Row) error
	end() error
}

var outputs = map[string]func(io.Writer, []column) output{
	"table": func(w io.Writer, columns []column) output {
		return &tableOutput{out: bufio.NewWriter(w), columns: columns}
	},
	"csv": func(w io.Writer, columns []column) output {
		return &csvOutput{out: csv.NewWriter(w), pending: []client.Row{header(columns)}}
	},
}

// csvOutput prints NULL as an empty field.
type csvOutput struct {
	out     *csv.Writer
	pending []client.Row
}

func (o *csvOutput) add(rows []client.Row) error {
	var records [][]string
	for _, row := range append(o.pending, rows...) {
		records = append(records, cells(row, ""))
	}
	o.pending = nil
	return o.out.WriteAll(records)
}

func (o *csvOutput) end() error { return o.add(nil) }

// tableOutput takes its widths from the first rows, so that it can stream.
type tableOutput struct {
	out     *bufio.Writer
	columns []column
	widths  []int
}

// printable keeps line breaks, and escapes the other characters that a terminal would act on.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// lines returns each cell's lines.
func lines(row client.Row) [][]string {
	all := make([][]string, len(row))
	for i, text := range cells(row, "NULL") {
		all[i] = strings.Split(printable(text), "\n")
	}
	return all
}

func (o *tableOutput) add(rows []client.Row) error {
	if o.widths == nil {
		o.widths = make([]int, len(o.columns))
		for _, row := range append([]client.Row{header(o.columns)}, rows...) {
			for i, cell := range lines(row) {
				for _, line := range cell {
					o.widths[i] = max(o.widths[i], utf8.RuneCountInString(line))
				}
			}
		}
		o.write(o.rule(), o.row(header(o.columns)), o.rule())
	}
	for _, row := range rows {
		o.write(o.row(row))
	}
	return o.out.Flush()
}

func (o *tableOutput) end() error {
	if o.widths == nil {
		return o.add(nil)
	}
	o.write(o.rule())
	return o.out.Flush()
}

func (o *tableOutput) write(texts ...string) {
	for _, text := range texts {
		_, _ = o.out.WriteString(text) // Flush reports the error
	}
}

func (o *tableOutput) rule() string {
	rule := "+"
	for _, width := range o.widths {
		rule += strings.Repeat("-", width+2) + "+"
	}
	return rule + "\n"
}

func (o *tableOutput) row(row client.Row) string {
	var out strings.Builder
	all, height := lines(row), 1
	for n := 0; n < height; n++ {
		for i, cell := range all {
			text := ""
			if height = max(height, len(cell)); n < len(cell) {
				text = cell[n]
			}
			padding := strings.Repeat(" ", max(0, o.widths[i]-utf8.RuneCountInString(text)))
			if o.columns[i].numeric {
				text, padding = padding, text
			}
			out.WriteString("| " + text + padding + " ")
		}
		out.WriteString("|\n")
	}
	return out.String()
}
