package screen

func (s *Screen) print(b byte) {
	s.transcribe(b)
	if s.wrapDue {
		s.cursor.Column = 0
		s.down()
	}
	s.rows[s.cursor.Row][s.cursor.Column] = b
	s.wrapDue = s.cursor.Column == Columns-1 && !s.noWrap
	s.cursor.Column = min(s.cursor.Column+1, Columns-1)
	s.lastPrinted, s.textEnd = b, s.cursor
}

// transcribe turns the cursor's moves since the last character into white
// space: boards skip forward instead of printing spaces, and jump instead of
// ending lines.
func (s *Screen) transcribe(b byte) {
	gap := s.cursor.Column - s.textEnd.Column
	if s.cursor.Row != s.textEnd.Row || gap < 0 {
		s.transcript.Break()
		gap = 0
	}
	for range gap {
		s.transcript.add(' ')
	}
	s.transcript.add(b)
}

func (s *Screen) moveTo(row, column int) {
	s.cursor = Position{Row: min(max(row, 0), Rows-1), Column: min(max(column, 0), Columns-1)}
	s.wrapDue = false
}

func (s *Screen) backspace() {
	erases := s.cursor == s.textEnd && s.cursor.Column > 0
	s.moveTo(s.cursor.Row, s.cursor.Column-1)
	if erases {
		s.transcript.erase()
		s.textEnd = s.cursor
	}
}

// newLine also returns the carriage, so that a server that ends its lines
// with a bare LF stays readable.
func (s *Screen) newLine() {
	s.cursor.Column = 0
	s.down()
	s.transcript.endLine()
	s.textEnd = s.cursor
}

func (s *Screen) down() {
	next := s.cursor.Row + 1
	if s.cursor.Row == s.bottom {
		s.scrollUp(1)
		next = s.bottom
	}
	s.moveTo(next, s.cursor.Column)
}

func (s *Screen) up() {
	next := s.cursor.Row - 1
	if s.cursor.Row == s.top {
		insert(s.region(s.top), 1)
		next = s.top
	}
	s.moveTo(next, s.cursor.Column)
}

func (s *Screen) scrollUp(n int) {
	region := s.region(s.top)
	s.keep(region[:min(n, len(region))])
	remove(region, n)
}

// region returns the scrolling region from a row down, or nothing if the row
// is outside it.
func (s *Screen) region(from int) []row {
	if from < s.top || from > s.bottom {
		return nil
	}
	return s.rows[from : s.bottom+1]
}

func (s *Screen) keep(rows []row) {
	s.scrolled = append(s.scrolled, rows...)
	if extra := len(s.scrolled) - MaxScrolled; extra > 0 {
		s.scrolled, s.dropped = s.scrolled[extra:], s.dropped+extra
	}
}

// clearAll homes the cursor too, as DOS terminals do and boards rely on.
func (s *Screen) clearAll() {
	used := Rows
	for used > 0 && s.rows[used-1] == (row{}) {
		used--
	}
	s.keep(s.rows[:used])
	clear(s.rows[:])
	s.moveTo(0, 0)
	s.transcript.Break()
	s.textEnd = s.cursor
}

func (s *Screen) eraseInScreen(mode int) {
	switch mode {
	case 0:
		clear(s.rows[s.cursor.Row+1:])
		s.eraseInRow(mode)
	case 1:
		clear(s.rows[:s.cursor.Row])
		s.eraseInRow(mode)
	case 2:
		s.clearAll()
	}
}

func (s *Screen) eraseInRow(mode int) {
	cells := s.rows[s.cursor.Row][:]
	switch mode {
	case 0:
		clear(cells[s.cursor.Column:])
	case 1:
		clear(cells[:s.cursor.Column+1])
	case 2:
		clear(cells)
	}
}

// insert pushes n blanks in at the front; what passes the end is lost.
func insert[T row | byte](items []T, n int) {
	n = min(n, len(items))
	copy(items[n:], items)
	clear(items[:n])
}

// remove drops the first n items and fills the end with blanks.
func remove[T row | byte](items []T, n int) {
	kept := copy(items, items[min(n, len(items)):])
	clear(items[kept:])
}
