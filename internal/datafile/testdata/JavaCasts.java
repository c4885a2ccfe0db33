// Prints casts.txt: what Java Paimon's schema-evolution casts make of some values.
//
//   java -Duser.timezone=America/New_York -Dfile.encoding=UTF-8 -cp paimon-flink-2.2-2.1.0.jar:slf4j-api.jar JavaCasts.java > casts.txt
//
// A line that starts with "from" lists a type and values of it; each "to" line after it lists a type that ALTER TABLE
// allows, and the results. Fields are separated by |. Decimals are unscaled, times are milliseconds, timestamps are
// nanoseconds, binaries are hexadecimal, and ! is an exception.

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.*;
import org.apache.paimon.casting.*;
import org.apache.paimon.data.*;
import org.apache.paimon.types.*;

public class JavaCasts {
    static final BigInteger MILLION = BigInteger.valueOf(1_000_000);
    static final String MOMENTS = "0|1732603136001000000|-1000000|-86400001000000|1710037800500000000|1730611800000000000"
            + "|1730615400999000000|-30610224000000000000|253402300799999000000|-62135596800000000000";

    static final String[] SOURCES = {
        "BOOLEAN|0|1",
        "TINYINT|0|-128|127",
        "SMALLINT|0|256|-32768|999",
        "INT|0|1|-1|65536|16777217|1732603136|-2147483648",
        "BIGINT|0|-1|4294967296|1732603136|9007199791611905|9223372036854775807|-9223372036854775808",
        "FLOAT|0.0|-0.0|0.1|1.005|-2.5|300.75|1.0E10|1.0E-4|3.0E38|NaN|-Infinity",
        "DOUBLE|0.0|0.1|1.005|-2.5|0.125|999.995|70000.5|3.0E9|-1.0E19|1.0E300|1.0E-300|NaN|Infinity",
        "DECIMAL(9, 3)|0|1|-1005|2500|999995|300750|-999999999",
        "DECIMAL(18, 4)|900719925474099301|123456789012345679|-999999999999999937|555555555555555583|18014398509481990",
        "DECIMAL(38, 10)|0|1|-50000000|123456789012345678901234567890|-99999999999999999999999999999999999999",
        "CHAR(4)|ab|12|éa ",
        "STRING||abc|héllo wörld|0|1|-7|+7|007| 7|7 |1.9|-1.9|1.|.5|1e2|300|70000|2147483648|9223372036854775808|0.125|999.995"
                + "|1e400|NaN|Infinity|-Infinity|inf|1f|0x10|True|nO|t|Y|yes|false|2024-01-31|2024-1-3|2024-02-30|20240131"
                + "|24-01-31|2024/01/31|1500-02-28|2024-01-31 08:05:09|2024-01-31T08:05:09|2024-01-31 08:05"
                + "|2024-01-31 08:05:09.987654321|1969-12-31 23:59:59.9996|2024-03-10 02:30:00|2024-11-03 01:30:00"
                + "|2024-01-31 08:05:09Z|08:05:09|08:05:09.987|08:05:09.9876|08:05|25:00:00|2024-01-31 8:5:9|2024-01-31 08:05:09.|2024-01-31 08:05:09.1234567891|0000-01-01|.|-|-.5"
                + "|2024-01-31T08:05:09.12|2024-01-31 8:5:9.5|08:05:09.5|1732603136001002|-0",
        "BINARY(3)|616263|c3a961",
        "BYTES||61|616263646566|c3a9",
        "DATE|0|19753|-1|-354285|2932896|-719162",
        "TIME(0)|0|29109000|86399000",
        "TIME(2)|29109100|29109007|29109129",
        "TIME(6)|29109120|29109007|0",
        "TIME(3)|0|29109120|29109007|86399999",
        "TIMESTAMP(0)|0|1732603136000000000|-1000000000|1500000000",
        "TIMESTAMP(3)|" + MOMENTS,
        "TIMESTAMP(9)|1732603136001000001|1732603136987654321|-1|-999999999|1732603136120000000",
        "TIMESTAMP(3) WITH LOCAL TIME ZONE|" + MOMENTS,
        "TIMESTAMP(9) WITH LOCAL TIME ZONE|1732603136987654321|-1",
    };

    static final String[] TARGETS = {
        "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(5, 2)", "DECIMAL(30, 12)", "CHAR(6)",
        "VARCHAR(3)", "STRING", "BINARY(4)", "VARBINARY(2)", "BYTES", "DATE", "TIME(0)", "TIME(3)", "TIMESTAMP(0)", "TIMESTAMP(3)",
        "TIMESTAMP(5)", "TIMESTAMP(6)", "TIMESTAMP(9)",
        "TIMESTAMP(0) WITH LOCAL TIME ZONE", "TIMESTAMP(6) WITH LOCAL TIME ZONE",
    };

    @SuppressWarnings("unchecked")
    public static void main(String[] args) {
        for (String source : SOURCES) {
            String[] fields = source.split("\\|", -1);
            DataType from = DataTypeJsonParser.parseAtomicTypeSQLString(fields[0]);
            System.out.println("from|" + source);
            for (String target : TARGETS) {
                DataType to = DataTypeJsonParser.parseAtomicTypeSQLString(target);
                var cast = (CastExecutor<Object, Object>) CastExecutors.resolve(from, to);
                if (from.equals(to) || cast == null || !DataTypeCasts.supportsCast(from, to, true)) {
                    continue;
                }
                StringBuilder line = new StringBuilder("to|" + target);
                for (int i = 1; i < fields.length; i++) {
                    String result;
                    try {
                        result = print(cast.cast(read(fields[i], from)));
                    } catch (RuntimeException e) {
                        result = "!";
                    }
                    line.append('|').append(result);
                }
                System.out.println(line);
            }
        }
    }

    static Object read(String text, DataType type) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> text.equals("1");
            case TINYINT -> Byte.parseByte(text);
            case SMALLINT -> Short.parseShort(text);
            case BIGINT -> Long.parseLong(text);
            case FLOAT -> Float.parseFloat(text);
            case DOUBLE -> Double.parseDouble(text);
            case CHAR, VARCHAR -> BinaryString.fromString(text);
            case BINARY, VARBINARY -> HexFormat.of().parseHex(text);
            case DECIMAL -> {
                DecimalType d = (DecimalType) type;
                yield Decimal.fromBigDecimal(new BigDecimal(new BigInteger(text), d.getScale()), d.getPrecision(), d.getScale());
            }
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
                BigInteger nanos = new BigInteger(text), rest = nanos.mod(MILLION);
                yield Timestamp.fromEpochMillis(nanos.subtract(rest).divide(MILLION).longValueExact(), rest.intValue());
            }
            default -> Integer.parseInt(text);
        };
    }

    static String print(Object value) {
        if (value == null) return "NULL";
        if (value instanceof Boolean b) return b ? "1" : "0";
        if (value instanceof byte[] bytes) return HexFormat.of().formatHex(bytes);
        if (value instanceof Decimal d) return d.toBigDecimal().unscaledValue().toString();
        if (value instanceof Timestamp t) {
            return BigInteger.valueOf(t.getMillisecond()).multiply(MILLION).add(BigInteger.valueOf(t.getNanoOfMillisecond())).toString();
        }
        return value.toString();
    }
}
