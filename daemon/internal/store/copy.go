package store

import "strings"

// CopyRows copies the rows that a condition selects into the same table of another store, where they
// replace any with the same key. The columns in changed get the values there. It returns the last row's id.
func CopyRows(from, to *Tx, table string, changed map[string]any, where string, args ...any) (id int64) {
	columns := Column[string](from, "SELECT name FROM pragma_table_info(?)", table)
	list := strings.Join(columns, ", ")
	rows := All(from, func(row Row) []any {
		values := make([]any, len(columns))
		for i := range values {
			values[i] = new(any)
		}
		row.Scan(values...)
		return values
	}, "SELECT "+list+" FROM "+table+" WHERE "+where, args...)
	for _, values := range rows {
		for i, column := range columns {
			if value, ok := changed[column]; ok {
				values[i] = value
			}
		}
		id = to.Insert("REPLACE INTO "+table+" ("+list+") VALUES (?"+strings.Repeat(", ?", len(columns)-1)+")", values...)
	}
	return id
}
