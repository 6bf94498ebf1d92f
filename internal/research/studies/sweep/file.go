package sweep

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

// Path returns the CSV file for a shard's output. Out is a folder, or the name of a CSV file.
func Path(out string, shard Shard) string {
	switch {
	case strings.EqualFold(filepath.Ext(out), ".csv"):
		return out
	case shard.Count > 0:
		return filepath.Join(out, fmt.Sprintf("shard-%d-of-%d.csv", shard.Index, shard.Count))
	}
	return filepath.Join(out, "sweep.csv")
}

// Encode writes rows as CSV, after the header if asked.
func Encode(header bool, rows ...Row) []byte {
	var b bytes.Buffer
	w := csv.NewWriter(&b)
	if header {
		_ = w.Write(Header) // a buffer takes every write
	}
	for _, row := range rows {
		_ = w.Write(row.cells())
	}
	w.Flush()
	return b.Bytes()
}

var errForeign = errors.New("it is not a sweep's output, or it was edited")

// decode reads rows, and drops a last line that an interrupt cut short. No cell holds a line break.
func decode(data []byte) (rows []Row, whole int, err error) {
	whole = bytes.LastIndexByte(data, '\n') + 1
	if whole == 0 && bytes.HasPrefix(Encode(true), data) {
		return nil, 0, nil
	}
	records, err := csv.NewReader(bytes.NewReader(data[:whole])).ReadAll()
	if err != nil || len(records) == 0 || !slices.Equal(records[0], Header) {
		return nil, 0, errForeign
	}
	for _, cells := range records[1:] {
		row := Row{}
		for i, name := range Header {
			row[name] = cells[i]
		}
		point, badPoint := strconv.Atoi(row["point"])
		points, badPoints := strconv.Atoi(row["points"])
		if badPoint != nil || badPoints != nil || point < 0 || point >= points || points > maxPoints {
			return nil, 0, errForeign
		}
		rows = append(rows, row)
	}
	return rows, whole, nil
}

// Journal is a sweep's CSV file while it grows. Each row is on disk before the next point starts.
type Journal struct {
	Rows []Row
	file *os.File
	lock *flock.Flock
}

// Open starts a file or resumes it. It never overwrites another sweep's file, or one that is no sweep's.
func (p *Plan) Open(path string, shard Shard) (_ *Journal, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	j := &Journal{lock: flock.New(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock"))}
	// Some cluster file systems have no locks. There the scheduler is what keeps two runs apart.
	if locked, err := j.lock.TryLock(); err == nil && !locked {
		return nil, fmt.Errorf("another sweep is writing %s: wait for it, or choose another --out", path)
	}
	defer func() {
		if err != nil {
			j.Close()
		}
	}()
	if j.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(j.file)
	if err != nil {
		return nil, err
	}
	var whole int
	if j.Rows, whole, err = decode(data); err != nil {
		return nil, fmt.Errorf("%s exists and %w: choose another --out", path, err)
	}
	if slices.ContainsFunc(j.Rows, func(r Row) bool { return r["sweep"] != p.id || !shard.has(r.point()) }) {
		return nil, fmt.Errorf("%s holds a sweep with other parameters, another shard or another version: choose another --out, or delete it", path)
	}
	if err := j.file.Truncate(int64(whole)); err != nil {
		return nil, err
	}
	if _, err := j.file.Seek(int64(whole), io.SeekStart); err != nil {
		return nil, err
	}
	_, err = j.file.Write(Encode(whole == 0))
	return j, err
}

// Add makes a row durable.
func (j *Journal) Add(row Row) error {
	j.Rows = append(j.Rows, row)
	if _, err := j.file.Write(Encode(false, row)); err != nil {
		return err
	}
	return j.file.Sync()
}

// Close lets go of the file.
func (j *Journal) Close() {
	if j.file != nil {
		j.file.Close() // every row was synced
	}
	j.lock.Close()
}

// Merge reads shards, from files or from folders of them, and returns the rows of the whole sweep.
func Merge(paths []string) ([]Row, error) {
	var files []string
	for _, path := range paths {
		entries, err := os.ReadDir(path)
		if err != nil {
			files = append(files, path)
		}
		for _, entry := range entries {
			if ok, _ := filepath.Match("shard-*.csv", entry.Name()); ok {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
	}
	byPoint := map[int]Row{}
	var first Row
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		rows, _, err := decode(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		for _, row := range rows {
			if first == nil {
				first = row
			}
			if earlier, ok := byPoint[row.point()]; row["sweep"] != first["sweep"] || row["points"] != first["points"] || ok && !maps.Equal(earlier, row) {
				return nil, fmt.Errorf("%s is from another sweep than the shards before it: all need the same parameters and version", file)
			}
			byPoint[row.point()] = row
		}
	}
	if first == nil {
		return nil, fmt.Errorf("no shard's rows in %s: give the folder that was --out, or the shards' files", strings.Join(paths, ", "))
	}
	if points, _ := strconv.Atoi(first["points"]); len(byPoint) < points {
		missing := 0
		for byPoint[missing] != nil {
			missing++
		}
		return nil, fmt.Errorf("%d of %d points are missing, the first of them point %d: shard I/N holds the points that leave I when divided by N, so run that shard again",
			points-len(byPoint), points, missing)
	}
	return sorted(slices.Collect(maps.Values(byPoint))), nil
}

// Save writes a merged sweep. It replaces only a file that holds rows of the same sweep.
func Save(path string, rows []Row) error {
	if data, err := os.ReadFile(path); err == nil {
		if old, _, err := decode(data); err != nil || len(old) > 0 && old[0]["sweep"] != rows[0]["sweep"] {
			return fmt.Errorf("%s exists and is not from this sweep: choose another --out", path)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, Encode(true, rows...), 0o666)
}
