// HBaseAdmin ZOOKEEPER_PORT: what tests need of HBase's own client and Thrift lacks. One command a line, one answer a line.
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.RegionInfo;

public class HBaseAdmin {
    public static void main(String[] args) throws Exception {
        var conf = HBaseConfiguration.create();
        conf.set("hbase.zookeeper.quorum", "127.0.0.1:" + args[0]);
        var input = new BufferedReader(new InputStreamReader(System.in));
        try (var connection = ConnectionFactory.createConnection(conf)) {
            for (String line; (line = input.readLine()) != null; ) {
                try {
                    run(connection, line.split(" "));
                    System.out.println("done");
                } catch (Exception e) {
                    System.out.println(e.toString().lines().findFirst().orElse(""));
                }
            }
        }
    }

    static void run(Connection connection, String[] words) throws Exception {
        var admin = connection.getAdmin();
        var table = TableName.valueOf(words[1]);
        List<RegionInfo> regions = admin.getRegions(table);
        switch (words[0]) {
            case "split" -> admin.splitRegionAsync(regions.get(0).getRegionName(), words[2].getBytes()).get();
            case "merge" -> admin.mergeRegionsAsync(
                new byte[][] {regions.get(0).getRegionName(), regions.get(1).getRegionName()}, false).get();
            case "move" -> {
                var from = connection.getRegionLocator(table).getRegionLocation(new byte[0], true).getServerName();
                var to = admin.getRegionServers().stream().filter(server -> !server.equals(from)).findAny().get();
                admin.move(regions.get(0).getEncodedNameAsBytes(), to);
            }
            case "compact" -> {
                admin.flush(table);
                admin.majorCompact(table);
                do Thread.sleep(500); while (admin.getCompactionState(table) != CompactionState.NONE);
            }
            default -> throw new IllegalArgumentException(words[0]);
        }
    }
}
