# The toolchain, libraries and test tools. deploy/setup installs them into a cache outside the checkout.
channels: [conda-forge, nodefaults]
dependencies:
  # Build
  - gxx=14
  - sysroot_linux-64=2.34
  - cmake=4
  - ninja=1
  - ccache=4
  - mold=2
  # Libraries
  - librdkafka=2.14
  - libarrow=25
  - libparquet=25
  - simdjson=4.6
  - libprotobuf=7.35
  - openssl=3
  - spdlog=1.17
  - cli11=2.7
  - tomlplusplus=3.3
  - mimalloc=3.2
  - libboost-headers=1
  # Tests
  - gtest=1.17
  - gmock=1.17
  - python=3.12
  - pytest=9
  - pytest-xdist=3
  - python-duckdb=1.5
  - python-confluent-kafka=2.14
  - pytz
  # Lint
  - clang-tools=22
  - ruff=0.16
  - mypy=1.20
  - shellcheck=0.11
