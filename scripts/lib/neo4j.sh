# shellcheck shell=bash disable=SC2154 # scripts/stack, folder.sh and tls.sh set the paths.
# Neo4j Community. conda-forge has no server, so scripts/neo4j runs one from its Maven artifact.

neo4j_home=$stack_dir/neo4j

neo4j_install() {
  local recipe
  recipe=$(cat "$scripts"/neo4j/{pom.xml,jvm.args,Neo4jLauncher.java})
  install_once neo4j "$neo4j_version $recipe" java_build "$scripts/neo4j" "-Dneo4j.version=$neo4j_version"
}

neo4j_url() {
  echo "$(if_tls bolt+s bolt)://neo4j:$(secret neo4j)@127.0.0.1:$(port_of neo4j)"
}

neo4j_start() {
  local heap_mib
  heap_mib=$(memory_mib BRAID_STACK_NEO4J_HEAP_MIB 2048)
  neo4j_configure
  launch neo4j java "@$1/jvm.args" "-Xmx${heap_mib}m" -cp "$1:$1/target/lib/*" \
    Neo4jLauncher "$neo4j_home/neo4j.conf" "$settings_dir/neo4j.secret"
}

# The port opens before the password is set, so only the launcher knows.
neo4j_ready() {
  grep -qx READY "$neo4j_home/log"
}

neo4j_configure() {
  local cache_mib
  cache_mib=$(memory_mib BRAID_STACK_NEO4J_CACHE_MIB 1024)
  cat >"$neo4j_home/neo4j.conf" <<END
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:$(port_of neo4j)
server.bolt.advertised_address=127.0.0.1:$(port_of neo4j)
server.memory.pagecache.size=${cache_mib}m
dbms.security.auth_enabled=true
dbms.usage_report.enabled=false
db.tx_log.preallocate=false
db.tx_log.rotation.retention_policy=2 files
END
  if [[ $neo4j_version != 5.* ]]; then
    # The vendor's packages and image set this; the Maven artifact alone would use Cypher 5.
    echo db.query.default_language=CYPHER_25 >>"$neo4j_home/neo4j.conf"
  fi
  if tls_enabled; then
    # A relative name keeps the folder's path out of Java's properties syntax.
    ln -sfn ../tls "$neo4j_home/tls"
    cat >>"$neo4j_home/neo4j.conf" <<END
server.bolt.tls_level=REQUIRED
dbms.ssl.policy.bolt.enabled=true
dbms.ssl.policy.bolt.client_auth=NONE
dbms.ssl.policy.bolt.base_directory=tls
dbms.ssl.policy.bolt.public_certificate=${tls_cert##*/}
dbms.ssl.policy.bolt.private_key=${tls_key##*/}
END
  fi
}
