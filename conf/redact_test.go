package conf

import (
	"strings"
	"testing"
)

func TestRedactSQL(t *testing.T) {
	for _, sql := range []string{
		"SET fs.s3a.secret.key=swordfish", "/* job */ set `my.password` = a swordfish", "SET hivevar:token='swordfish'",
		"CREATE TABLE t USING csv OPTIONS (password 'swordfish')", `ALTER TABLE t SET TBLPROPERTIES ("api.key" = "it\"s swordfish")`,
		"CREATE TABLE t USING csv OPTIONS ('fs.s3a.access.key' 'swordfish')", "SELECT * FROM csv.`s3a://id:sword/fish@bucket/a`",
		"SELECT 'postgres://h/db?password=swordfish&a=1'", "SELECT * FROM users WHERE password='swordfish",
	} {
		if got := RedactSQL(sql); strings.Contains(got, "fish") || !strings.Contains(got, Redacted) {
			t.Errorf("%s shows as %s", sql, got)
		}
	}
	for _, sql := range []string{"SELECT token, 'a' FROM t WHERE url = 'http://h:80/a'", "SET spark.sql.ansi.enabled=false"} {
		if got := RedactSQL(sql); got != sql {
			t.Errorf("%s shows as %s", sql, got)
		}
	}
}
