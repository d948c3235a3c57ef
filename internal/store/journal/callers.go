package journal

import (
	"context"
	"database/sql"
)

// Callers lists who has written to the devices, or to any if they are nil, the most recent first.
func (j *Journal) Callers(ctx context.Context, ids []string, limit int) ([]string, error) {
	clause, args := ofDevices(ids)
	names := []string{}
	err := j.query(ctx, "SELECT caller FROM writes "+clause+" GROUP BY caller ORDER BY max(n) DESC LIMIT ?", append(args, limit), func(rows *sql.Rows) error {
		var name string
		err := rows.Scan(&name)
		names = append(names, name)
		return err
	})
	return names, err
}
