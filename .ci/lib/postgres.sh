# shellcheck shell=bash
# A throwaway PostgreSQL on loopback, with TLS and a password. Source tools.sh first.
#
#   postgres_start              installs it if need be, starts it, and stops it when the script ends
#   postgres_stop [MODE]        MODE is fast, or immediate, which is a crash
#   postgres_resume             starts it again, with its data and its port
#   postgres_restart [MODE]     both
#   postgres_database NAME      makes an empty database, and prints its URL
#   postgres_sql SQL            runs it in the database `postgres`
#
# postgres_start exports POSTGRES_URL, and what the other functions need in a child process:
# POSTGRES_DIR (which holds the certificates), POSTGRES_BIN and POSTGRES_PORT.

postgres_install() {
    local found=(/usr/lib/postgresql/*/bin/initdb)
    if [ ! -x "${found[0]}" ]; then
        need_apt "${found[0]}" postgresql
        found=(/usr/lib/postgresql/*/bin/initdb)
    fi
    export POSTGRES_BIN=${found[0]%/*}
    need_apt openssl openssl
}

# The server refuses to run as root.
as_postgres() (
    cd "$POSTGRES_DIR" || exit
    if [ "$(id -u)" = 0 ]; then
        setpriv --reuid postgres --regid postgres --clear-groups "$@"
    else
        "$@"
    fi
)

# postgres_certificate NAME SUBJECT [OPTION...]: makes NAME.crt and NAME.key for localhost.
postgres_certificate() {
    as_postgres openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
        -subj "/CN=$2" -addext subjectAltName=DNS:localhost -keyout "$1.key" -out "$1.crt" \
        "${@:3}" 2>/dev/null
}

postgres_start() {
    postgres_install
    # The caller's own settings for libpq are about some other server.
    unset "${!PG@}"
    # Not under target/, which the user `postgres` may be unable to reach.
    POSTGRES_DIR=$(mktemp -d)
    POSTGRES_PORT=$(free_port)
    local password
    password=$(openssl rand -hex 12)
    POSTGRES_URL=postgres://graph:$password@127.0.0.1:$POSTGRES_PORT/postgres
    export POSTGRES_DIR POSTGRES_PORT POSTGRES_URL
    on_exit "rm -rf '$POSTGRES_DIR'"
    echo "$password" >"$POSTGRES_DIR/password"
    if [ "$(id -u)" = 0 ]; then chown -R postgres: "$POSTGRES_DIR"; fi

    local signed=(-CA root.crt -CAkey root.key -addext 'basicConstraints=critical,CA:FALSE')
    postgres_certificate root root
    postgres_certificate stranger stranger
    postgres_certificate server localhost "${signed[@]}"
    postgres_certificate client by_certificate "${signed[@]}"

    as_postgres "$POSTGRES_BIN/initdb" -D data -U graph --pwfile password -E UTF8 --no-locale \
        -A scram-sha-256 --no-sync >/dev/null
    cat >"$POSTGRES_DIR/data/pg_hba.conf" <<END
hostssl all by_certificate 127.0.0.1/32 cert
host    all all            127.0.0.1/32 scram-sha-256
END
    cat >>"$POSTGRES_DIR/data/postgresql.conf" <<END
listen_addresses = '127.0.0.1'
port = $POSTGRES_PORT
unix_socket_directories = ''
max_connections = 200
ssl = on
ssl_ca_file = '../root.crt'
ssl_cert_file = '../server.crt'
ssl_key_file = '../server.key'
END
    on_exit "postgres_stop immediate 2>/dev/null"
    postgres_resume
}

postgres_resume() {
    as_postgres "$POSTGRES_BIN/pg_ctl" start -D data -l log --silent --timeout 120 ||
        { cat "$POSTGRES_DIR/log" >&2; return 1; }
}

postgres_stop() {
    as_postgres "$POSTGRES_BIN/pg_ctl" stop -D data --mode "${1:-fast}" --silent --timeout 120
}

postgres_restart() {
    postgres_stop "${1:-fast}" && postgres_resume
}

postgres_sql() {
    "$POSTGRES_BIN/psql" "$POSTGRES_URL" --no-psqlrc -qAt -v ON_ERROR_STOP=1 -c "$1"
}

postgres_database() {
    postgres_sql "CREATE DATABASE \"$1\"" && echo "${POSTGRES_URL%/*}/$1"
}
