import java.io.ByteArrayInputStream;
import java.io.StringReader;
import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.*;

/** Checks the MySQL port with Connector/J, with statements prepared in the client and on the server. */
public class ConnectorJ {
  static final String PASSWORD = System.getenv("TARN_TEST_PASSWORD");
  static final Object[] ROW = {
    1, true, -128, -32768, Long.MIN_VALUE, 1.5f, -2.25e100, new BigDecimal("-12345678.90"),
    new BigDecimal("1234567890123456789012345678.0123456789"), "abc", "é湖🙂", "it's \\ \"x\"", new byte[] {0, -1},
    new byte[] {'\'', 0, '\\', -2}, LocalDate.of(2024, 2, 29), LocalTime.parse("23:59:58.120"),
    LocalDateTime.parse("1969-12-31T23:59:59.123456"), LocalDateTime.parse("2024-01-31T08:00:00.123456"),
    LocalDateTime.parse("2024-01-31T09:00:00.120"), "[1,null]", "{\"k\":1}", "{\"x\":1,\"y\":\"z\"}"
  };
  static final String TYPES =
      "INT BIT TINYINT SMALLINT BIGINT FLOAT DOUBLE DECIMAL DECIMAL CHAR VARCHAR TEXT BINARY BLOB DATE TIME"
          + " DATETIME DATETIME DATETIME JSON JSON JSON";

  public static void main(String[] args) throws Exception {
    for (String options : List.of("", "&useServerPrepStmts=true&useInformationSchema=false", "&useCursorFetch=true&defaultFetchSize=1")) {
      try (Connection connection = connect(PASSWORD, options)) {
        browse(connection.getMetaData());
        query(connection);
        write(connection);
      }
    }
    same(codeOf(() -> connect("wrong", "")), 1045);
  }

  static Connection connect(String password, String options) throws SQLException {
    String url = "jdbc:mysql://" + System.getenv("TARN_TEST_ADDRESS") + "/d?sessionVariables=time_zone='%2B01:00'" + options;
    return DriverManager.getConnection(url, "root", password);
  }

  static void browse(DatabaseMetaData meta) throws SQLException {
    same(text(meta.getCatalogs(), "TABLE_CAT"), "d information_schema");
    same(text(meta.getTables("d", null, "%", null), "TABLE_NAME", "TABLE_TYPE"), "every:TABLE visits:TABLE names:VIEW");
    same(text(meta.getColumns("d", null, "every", "%"), "TYPE_NAME"), TYPES);
    same(text(meta.getColumns("d", null, "every", "n"), "COLUMN_SIZE", "DECIMAL_DIGITS", "IS_NULLABLE"), "10:2:YES");
    same(text(meta.getPrimaryKeys("d", null, "every"), "COLUMN_NAME", "KEY_SEQ"), "id:1");
    same(text(meta.getIndexInfo("d", null, "visits", false, false), "INDEX_NAME", "COLUMN_NAME"), "PRIMARY:k");
    same(text(meta.getBestRowIdentifier("d", null, "every", 0, true), "COLUMN_NAME"), "id");
    for (ResultSet none : List.of(
        meta.getImportedKeys("d", null, "every"), meta.getExportedKeys("d", null, "every"), meta.getVersionColumns("d", null, "every"),
        meta.getCrossReference("d", null, "every", "d", null, "visits"), meta.getProcedures("d", null, "%"),
        meta.getFunctions("d", null, "%"), meta.getProcedureColumns("d", null, "%", "%"), meta.getFunctionColumns("d", null, "%", "%"),
        meta.getTablePrivileges("d", null, "%"), meta.getColumnPrivileges("d", null, "every", "%"), meta.getSchemas())) {
      same(none.next(), false);
    }
    same(meta.getUserName().contains("root") && !meta.getSQLKeywords().isEmpty() && meta.getTypeInfo().next(), true);
  }

  static void query(Connection connection) throws SQLException {
    ResultSet rows = connection.prepareStatement("SELECT * FROM every ORDER BY id").executeQuery();
    ResultSetMetaData columns = rows.getMetaData();
    rows.next();
    for (int i = 1; i <= ROW.length; i++) {
      Object want = ROW[i - 1];
      same(want instanceof LocalDate || want instanceof LocalTime ? rows.getObject(i, want.getClass()) : rows.getObject(i), want);
      if (i <= 17) {
        PreparedStatement find = connection.prepareStatement("SELECT id FROM every WHERE " + columns.getColumnName(i) + " = ?");
        find.setObject(1, want);
        same(columns.getColumnName(i) + text(find.executeQuery(), "id"), columns.getColumnName(i) + "1");
      }
    }
    rows.next();
    for (int i = 2; i <= ROW.length; i++) same(rows.getObject(i), null);
    same(List.of(columns.getPrecision(8), columns.getScale(8), columns.getPrecision(11)), List.of(10, 2, 20));

    PreparedStatement streamed = connection.prepareStatement("SELECT id FROM every WHERE raw = ? AND v = ?");
    streamed.setBinaryStream(1, new ByteArrayInputStream((byte[]) ROW[13]));
    streamed.setCharacterStream(2, new StringReader((String) ROW[10]));
    same(text(streamed.executeQuery(), "id"), "1");
    Statement limited = connection.createStatement();
    limited.setMaxRows(1);
    same(text(limited.executeQuery("SELECT id FROM every ORDER BY id DESC"), "id"), "2");
    same(codeOf(() -> limited.executeQuery("SELECT nothing FROM every")), 1054);
    connection.unwrap(com.mysql.cj.jdbc.JdbcConnection.class).changeUser("root", PASSWORD);
    same(connection.isValid(5) && connection.getTransactionIsolation() == Connection.TRANSACTION_READ_COMMITTED, true);
  }

  static void write(Connection connection) throws SQLException {
    connection.setAutoCommit(false);
    connection.rollback();
    PreparedStatement insert = connection.prepareStatement("INSERT INTO visits VALUES (?, 1)");
    insert.setInt(1, 7);
    same(insert.executeUpdate(), 1);
    same(codeOf(connection::rollback), 1196);
  }

  static String text(ResultSet rows, String... columns) throws SQLException {
    StringJoiner all = new StringJoiner(" ");
    while (rows.next()) {
      StringJoiner row = new StringJoiner(":");
      for (String column : columns) row.add(rows.getString(column));
      all.add(row.toString());
    }
    return all.toString();
  }

  interface Action {
    void run() throws SQLException;
  }

  static int codeOf(Action action) {
    try {
      action.run();
      return 0;
    } catch (SQLException e) {
      return e.getErrorCode();
    }
  }

  static void same(Object got, Object want) {
    if (!Objects.deepEquals(got, want)) throw new AssertionError("got " + got + ", want " + want);
  }
}
