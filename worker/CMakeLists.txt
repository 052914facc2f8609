# Rows flow from Kafka through decode and transform into sink. The machine links no service.
penstock_library(worker_machine machine PUBLIC model)
penstock_library(worker_batch batch PUBLIC model Arrow::arrow_shared)
penstock_library(worker_decode decode PUBLIC worker_batch kafka PRIVATE simdjson::simdjson)
penstock_library(worker_transform transform PUBLIC worker_batch job)
penstock_library(worker_sink sink PUBLIC worker_batch job store PRIVATE wire Parquet::parquet_shared)
penstock_library(worker . PUBLIC actor worker_machine commit_log 
  PRIVATE worker_decode worker_transform worker_sink Parquet::parquet_shared)

# Lets GCC keep simdjson's handles in registers. Copied through memory, they stall the JSON loops.
target_compile_options(worker_decode PRIVATE --param=sra-max-scalarization-size-Ospeed=256)
