// Package store keeps the studio's projects and traces in one SQLite file,
// which several processes may use at once.
package store

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	schemaVersion = 1
	// lockTimeout is how long to wait for another process to finish writing.
	lockTimeout = 30 * time.Second
	maxReaders  = 8
)

//go:embed schema.sql
var schema string

// Store is the trace database. It is safe for concurrent use.
type Store struct {
	db     *sql.DB
	writer *writer
}

// Open opens the database in the file at path, which it creates if need be.
func Open(path string) (*Store, error) {
	db, err := openPrivate(path)
	if err == nil {
		var w *writer
		if w, err = prepare(db); err == nil {
			return &Store{db, w}, nil
		}
		db.Close()
	}
	return nil, fmt.Errorf("cannot open the trace database %s: %w", path, err)
}

// Close waits for a write in progress and closes the file.
func (s *Store) Close() error {
	return errors.Join(s.writer.close(), s.db.Close())
}

// openPrivate opens a file that only its owner can read. SQLite gives its side files the same mode.
func openPrivate(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// An existing file is not opened here: closing it would drop this process's locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	} else if errors.Is(err, fs.ErrExist) {
		err = os.Chmod(path, 0o600)
	}
	if err != nil {
		return nil, err
	}
	name := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: fmt.Sprintf("_busy_timeout=%d&_synchronous=NORMAL", lockTimeout.Milliseconds()),
	}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxReaders + 1)
	db.SetMaxIdleConns(maxReaders + 1)
	return db, nil
}

// prepare takes a connection for writing and gives a new file its schema.
func prepare(db *sql.DB) (*writer, error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	w := &writer{conn: conn, statements: map[string]*sql.Stmt{}}
	empty, err := isEmpty(w)
	if err == nil {
		err = configure(w)
	}
	if err == nil && empty {
		err = w.transact(func(w *writer) error {
			// Another process may have been quicker.
			if empty, err := isEmpty(w); err != nil || !empty {
				return err
			}
			return w.exec(fmt.Sprintf("%sPRAGMA user_version = %d", schema, schemaVersion))
		})
	}
	if err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

// isEmpty reports whether the file has no schema yet, and refuses one that is too new.
func isEmpty(w *writer) (bool, error) {
	version, err := one(context.Background(), w, itself[int], "SELECT user_version FROM pragma_user_version")
	if version > schemaVersion {
		return false, fmt.Errorf("it has schema version %d and this program reads version %d: upgrade lorekeeper", version, schemaVersion)
	}
	return version == 0, err
}

func configure(w *writer) error {
	// Intake touches index pages at random: a large cache and rare checkpoints write each fewer times.
	const settings = `PRAGMA journal_mode = WAL; PRAGMA cache_size = -32768; PRAGMA temp_store = MEMORY;
		PRAGMA wal_autocheckpoint = 16384; PRAGMA journal_size_limit = 134217728`
	// When two processes turn a new file to WAL at once, SQLite fails one without waiting.
	for deadline := time.Now().Add(lockTimeout); ; time.Sleep(2 * time.Millisecond) {
		err := w.exec(settings)
		failure, fromSQLite := errors.AsType[*sqlite.Error](err)
		if !fromSQLite || failure.Code()&0xff != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
	}
}
