import java.io.*;
import java.math.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;
import java.util.zip.GZIPOutputStream;
import org.apache.paimon.CoreOptions.BucketFunctionType;
import org.apache.paimon.bucket.BucketFunction;
import org.apache.paimon.codegen.*;
import org.apache.paimon.data.*;
import org.apache.paimon.fileindex.*;
import org.apache.paimon.options.Options;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.paimon.types.*;
import org.apache.paimon.utils.SerializationUtils;

/**
 * Has Java Paimon write the binary rows, buckets and file indexes that binaryrow and fileindex are tested against.
 * Run it from the project's root, with the class path that testdata/java/paimon builds:
 *
 * <pre>java -cp "$(cat ~/.cache/tarn/java-VERSION/classpath)" internal/binaryrow/testdata/Generate.java</pre>
 */
public final class Generate {
    private static final Random RANDOM = new Random(1);
    private static final int BUCKETS = 1009;
    private static final List<DataType> TYPES = List.of(
            DataTypes.BOOLEAN(), DataTypes.TINYINT(), DataTypes.SMALLINT(), DataTypes.INT(), DataTypes.BIGINT(),
            DataTypes.FLOAT(), DataTypes.DOUBLE(), DataTypes.DECIMAL(9, 2), DataTypes.DECIMAL(18, 4), DataTypes.DECIMAL(38, 10),
            DataTypes.STRING(), DataTypes.BYTES(), DataTypes.DATE(), DataTypes.TIME(3), DataTypes.TIMESTAMP(3),
            DataTypes.TIMESTAMP(6), DataTypes.TIMESTAMP(9), DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(6));

    public static void main(String[] args) throws IOException {
        List<List<DataType>> keys = new ArrayList<>(TYPES.stream().map(List::of).toList());
        List<DataType> hashable = TYPES.stream().filter(t -> !(t instanceof FloatType || t instanceof DoubleType)).toList();
        for (int width : new int[] {2, 2, 2, 3, 3, 3, 5, 8, 56, 57, 70}) {
            keys.add(Stream.generate(() -> hashable.get(RANDOM.nextInt(hashable.size()))).limit(width).toList());
        }
        keys.add(TYPES.stream().filter(t -> !(t instanceof DecimalType || t.is(DataTypeFamily.TIMESTAMP))).toList());
        save("internal/binaryrow/testdata/keys.json.gz", keys.stream().map(Generate::key).toList());

        List<Object> columns = new ArrayList<>();
        for (DataType type : TYPES) {
            columns.add(column(type, 150, 0.1));
        }
        columns.add(column(DataTypes.INT(), 6, 1));
        columns.add(column(DataTypes.STRING(), 6, 1));
        columns.add(column(DataTypes.INT(), 1, 0));
        columns.add(column(DataTypes.INT(), 20, 0.05));
        columns.add(column(DataTypes.TINYINT(), 400, 0));
        Map<String, Map<String, byte[]>> names = new TreeMap<>();
        for (String name : List.of("m[key]", "gr\u00f6\u00dfe \u6e56 \ud83e\udd86 \0")) {
            names.put(name, Collections.singletonMap("bloom-filter", null));
        }
        names.put("future", Map.of("a new kind", new byte[3]));
        save("internal/fileindex/testdata/indexes.json.gz", new TreeMap<>(Map.of("columns", columns, "names", container(names))));
    }

    private static Object key(List<DataType> types) {
        RowType type = RowType.of(types.toArray(DataType[]::new));
        Projection projection = CodeGenUtils.newProjection(type, IntStream.range(0, types.size()).toArray());
        List<Object> rows = new ArrayList<>();
        for (int n = types.size() > 10 ? 5 : 30; n > 0; n--) {
            Object[] values = types.stream().map(t -> value(t, 0.1)).toArray();
            BinaryRow row = projection.apply(GenericRow.of(values));
            Map<String, Integer> buckets = new TreeMap<>();
            for (BucketFunctionType function : BucketFunctionType.values()) {
                boolean integer = types.size() == 1 && (types.get(0) instanceof IntType || types.get(0) instanceof BigIntType);
                boolean timestamp = types.stream().anyMatch(t -> t.is(DataTypeFamily.TIMESTAMP));
                if (function == BucketFunctionType.MOD ? integer : function != BucketFunctionType.HIVE || !timestamp) {
                    buckets.put(function.toString(), BucketFunction.create(function, type).bucket(row, BUCKETS));
                }
            }
            List<String> texts = IntStream.range(0, values.length).mapToObj(i -> text(values[i], types.get(i))).toList();
            rows.add(new TreeMap<>(Map.of("values", texts, "row", SerializationUtils.serializeBinaryRow(row), "buckets", buckets)));
        }
        return new TreeMap<>(Map.of("types", types.stream().map(DataType::asSQLString).toList(), "rows", rows));
    }

    private static Object column(DataType type, int count, double nulls) throws IOException {
        List<Object> values = Stream.generate(() -> value(type, nulls)).limit(count).toList();
        Map<String, byte[]> indexes = new TreeMap<>();
        for (String variant : List.of("bloom-filter items=150 fpp=0.001", "bitmap version=1", "bitmap", "bitmap index-block-size=100b",
                "bsi", "range-bitmap", "range-bitmap chunk-size=60b")) {
            String[] words = variant.split(" ");
            Options options = new Options();
            Arrays.stream(words).skip(1).forEach(word -> options.set(word.split("=")[0], word.split("=")[1]));
            try {
                FileIndexWriter writer = FileIndexer.create(words[0], type, options).createWriter();
                values.forEach(writer::writeRecord);
                indexes.put(variant, container(Map.of("c", Map.of(words[0], writer.serializedBytes()))));
            } catch (RuntimeException e) {
                System.err.println("no " + variant + " for " + type + ": " + e.getMessage());
            }
        }
        Projection projection = CodeGenUtils.newProjection(RowType.of(type), new int[] {0});
        List<byte[]> rows = values.stream().map(v -> SerializationUtils.serializeBinaryRow(projection.apply(GenericRow.of(v)))).toList();
        return new TreeMap<>(Map.of("type", type.asSQLString(), "rows", rows, "indexes", indexes));
    }

    private static byte[] container(Map<String, Map<String, byte[]>> indexes) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (FileIndexFormat.Writer writer = FileIndexFormat.createWriter(bytes)) {
            writer.writeColumnIndexes(indexes);
        }
        return bytes.toByteArray();
    }

    /** A number near zero, near an end of its range, or anywhere. Never the least, which a bsi index cannot hold. */
    private static long number(int bits) {
        long magnitude = switch (RANDOM.nextInt(4)) {
            case 0 -> (-1L >>> 65 - bits) - RANDOM.nextInt(2);
            case 1 -> RANDOM.nextLong() >>> 65 - bits >>> RANDOM.nextInt(bits);
            default -> RANDOM.nextInt(4);
        };
        return RANDOM.nextBoolean() ? magnitude : -magnitude;
    }

    private static Object value(DataType type, double nulls) {
        if (RANDOM.nextDouble() < nulls) {
            return null;
        }
        double[] odd = {0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, 0.1};
        double real = RANDOM.nextBoolean() ? odd[RANDOM.nextInt(odd.length)] : number(20) / 8.0;
        String text = Stream.generate(() -> List.of("a", "b", "\0", "\u6e56").get(RANDOM.nextInt(4)))
                .limit(RANDOM.nextInt(RANDOM.nextBoolean() ? 3 : 12)).collect(Collectors.joining());
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> RANDOM.nextBoolean();
            case TINYINT -> (byte) number(8);
            case SMALLINT -> (short) number(16);
            case INTEGER -> (int) number(32);
            case BIGINT -> number(64);
            case FLOAT -> (float) real;
            case DOUBLE -> real;
            case DECIMAL -> {
                DecimalType decimal = (DecimalType) type;
                BigInteger unscaled = BigInteger.valueOf(number(Math.min(3 * decimal.getPrecision(), 64)));
                unscaled = unscaled.shiftLeft(decimal.getPrecision() > 18 ? RANDOM.nextInt(63) : 0);
                yield Decimal.fromBigDecimal(new BigDecimal(unscaled, decimal.getScale()), decimal.getPrecision(), decimal.getScale());
            }
            case VARCHAR -> BinaryString.fromString(text);
            case VARBINARY -> text.getBytes(StandardCharsets.UTF_8);
            case DATE -> (int) number(20);
            case TIME_WITHOUT_TIME_ZONE -> (int) Math.abs(number(27));
            default -> {
                int tick = nanosPerTick(type);
                int[] nanos = {0, 1, 999, 1000, 1001, 999_999};
                yield Timestamp.fromEpochMillis(number(46), nanos[RANDOM.nextInt(nanos.length)] / tick * tick);
            }
        };
    }

    private static int nanosPerTick(DataType type) {
        return (int) Math.pow(10, 9 - DataTypeChecks.getPrecision(type));
    }

    /** Exact values as the integer underneath, floats as doubles, and the rest as text. */
    private static String text(Object value, DataType type) {
        if (value instanceof Timestamp t) {
            return BigInteger.valueOf(t.getMillisecond()).multiply(BigInteger.valueOf(1_000_000))
                    .add(BigInteger.valueOf(t.getNanoOfMillisecond())).divide(BigInteger.valueOf(nanosPerTick(type))).toString();
        }
        return value == null ? null
                : value instanceof Boolean b ? (b ? "1" : "0")
                : value instanceof Float f ? Double.toString(f)
                : value instanceof Decimal d ? d.toBigDecimal().unscaledValue().toString()
                : value instanceof byte[] bytes ? new String(bytes, StandardCharsets.UTF_8)
                : value.toString();
    }

    private static void save(String path, Object json) throws IOException {
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(Path.of(path)))) {
            new ObjectMapper().writeValue(out, json);
        }
    }
}
