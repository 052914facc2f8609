<!-- One profile a server. `services` copies a profile's jars into a folder and starts the server from them. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>penstock</groupId>
  <artifactId>services</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <profiles>
    <profile>
      <id>kafka</id>
      <dependencies>
        <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>4.4.0</version></dependency>
        <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
      </dependencies>
    </profile>
    <profile>
      <id>hbase</id>
      <dependencies>
        <dependency><groupId>org.apache.hbase</groupId><artifactId>hbase-server</artifactId><version>2.6.4-hadoop3</version></dependency>
        <!-- Without what it depends on, which is built for Hadoop 2. -->
        <dependency>
          <groupId>org.apache.hbase</groupId><artifactId>hbase-thrift</artifactId><version>2.6.1</version>
          <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
        </dependency>
        <dependency><groupId>org.apache.thrift</groupId><artifactId>libthrift</artifactId><version>0.14.1</version></dependency>
        <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-reload4j</artifactId><version>1.7.36</version></dependency>
      </dependencies>
    </profile>
    <profile>
      <id>hdfs</id>
      <dependencies>
        <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-common</artifactId><version>3.4.2</version></dependency>
        <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-hdfs</artifactId><version>3.4.2</version></dependency>
        <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-hdfs-client</artifactId><version>3.4.2</version></dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
