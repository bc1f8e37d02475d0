package store

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"reflect"
)

// Statements go straight to the driver. A connection has one user at a time, and the
// pooling and locking of database/sql would be a tenth of the time that a send holds the lock.

type statement interface {
	Exec([]driver.Value) (driver.Result, error)
	Query([]driver.Value) (driver.Rows, error)
	Close() error
}

func (c *conn) prepare(query string) statement {
	prepared, ok := c.statements[query]
	if !ok {
		check(c.sql.Raw(func(raw any) (err error) {
			prepared, err = raw.(driver.Conn).Prepare(query)
			return err
		}))
		c.statements[query] = prepared
	}
	return prepared
}

func bound(args []any) []driver.Value {
	values := make([]driver.Value, len(args))
	for i, arg := range args {
		var err error
		values[i], err = driver.DefaultParameterConverter.ConvertValue(arg)
		check(err)
	}
	return values
}

func (c *conn) exec(query string, args ...any) driver.Result {
	result, err := c.prepare(query).Exec(bound(args))
	check(err)
	return result
}

func (c *conn) query(query string, args []any, each func(Row)) {
	rows, err := c.prepare(query).Query(bound(args))
	check(err)
	defer rows.Close()
	row := make(Row, len(rows.Columns()))
	for err = rows.Next(row); err == nil; err = rows.Next(row) {
		each(row)
	}
	if !errors.Is(err, io.EOF) {
		check(err)
	}
}

// A Row is one row of a query's result.
type Row []driver.Value

// Scan copies the row's columns.
func (r Row) Scan(into ...any) {
	if len(into) != len(r) {
		check(fmt.Errorf("a row of %d columns was read as %d", len(r), len(into)))
	}
	for i, column := range r {
		check(assign(into[i], column))
	}
}

// assign leaves all but the plain cases to database/sql's own conversions.
func assign(into any, column driver.Value) error {
	if scanner, ok := into.(sql.Scanner); ok {
		return scanner.Scan(column)
	}
	to := reflect.ValueOf(into).Elem()
	switch to.Kind() {
	case reflect.Interface:
		to.Set(reflect.ValueOf(&column).Elem())
		return nil
	case reflect.Float64:
		n, err := convert[float64](column)
		to.SetFloat(n)
		return err
	case reflect.Int, reflect.Int64:
		n, err := convert[int64](column)
		to.SetInt(n)
		return err
	case reflect.String:
		text, err := convert[string](column)
		to.SetString(text)
		return err
	case reflect.Bool:
		yes, err := driver.Bool.ConvertValue(column)
		to.SetBool(yes == true)
		return err
	case reflect.Pointer:
		if to.SetZero(); column == nil {
			return nil
		}
		to.Set(reflect.New(to.Type().Elem()))
		return assign(to.Interface(), column)
	case reflect.Slice:
		var data sql.Null[[]byte]
		err := data.Scan(column)
		to.SetBytes(data.V)
		return err
	}
	return fmt.Errorf("a column cannot be read into a %s", to.Type())
}

func convert[T any](column driver.Value) (T, error) {
	if plain, ok := column.(T); ok {
		return plain, nil
	}
	var converted sql.Null[T]
	err := converted.Scan(column)
	if err == nil && !converted.Valid {
		err = errors.New("a column is NULL where a value is needed")
	}
	return converted.V, err
}
