// What the tests read and write of a metastore. It has fields that Penstock does not know, to show that they are kept.
struct Column { 1: string name, 2: string type, 3: string comment }
struct Serde { 1: string name, 2: string library, 3: map<string, string> parameters }

struct Storage {
  1: list<Column> columns
  2: string location
  3: string input_format
  4: string output_format
  6: i32 buckets
  7: Serde serde
  8: list<string> bucket_columns
}

struct Table {
  1: string name
  2: string database
  3: string owner
  6: i32 retention
  7: Storage storage
  8: list<Column> keys
  9: map<string, string> parameters
  12: string kind
}

struct Partition { 1: list<string> values, 6: Storage storage, 7: map<string, string> parameters }
struct Creation { 1: Table table, 9: list<string> capabilities, 10: string client }
exception Refusal { 1: string message }

service Metastore {
  list<string> get_tables(1: string database, 2: string pattern) throws (1: Refusal refusal)
  Table get_table(1: string database, 2: string name) throws (1: Refusal refusal, 2: Refusal absent)
  void create_table(1: Table table) throws (1: Refusal taken, 2: Refusal invalid, 3: Refusal refusal)
  void create_table_req(1: Creation creation) throws (1: Refusal taken, 2: Refusal invalid, 3: Refusal refusal)
  void drop_table(1: string database, 2: string name, 3: bool with_data) throws (1: Refusal absent, 2: Refusal refusal)
  Partition append_partition(1: string database, 2: string name, 3: list<string> values) throws (1: Refusal invalid, 2: Refusal taken, 3: Refusal refusal)
  list<Partition> get_partitions(1: string database, 2: string name, 3: i16 most) throws (1: Refusal absent, 2: Refusal refusal)
}
