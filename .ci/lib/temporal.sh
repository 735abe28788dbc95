# shellcheck shell=bash
# A throwaway Temporal dev server on loopback. Source tools.sh first.
#
#   temporal_start              installs it if need be, starts it, and stops it when the script ends
#   temporal_kill               ends it as a crash would
#   temporal_resume             starts it again, with its data and its port
#   temporal_cli ARGUMENT...    runs a command of Temporal's own against it
#
# temporal_start exports what the other functions need in a child process: TEMPORAL_SERVER (its
# address), TEMPORAL_DIR and TEMPORAL_BIN.

temporal_start() {
    need_conda temporal temporalio-cli
    # The caller's own settings are about some other server.
    unset "${!TEMPORAL_@}"
    TEMPORAL_BIN=$TOOLS/temporal/bin/temporal
    TEMPORAL_DIR=$(mktemp -d)
    TEMPORAL_SERVER=127.0.0.1:$(free_port)
    export TEMPORAL_BIN TEMPORAL_DIR TEMPORAL_SERVER TEMPORAL_VERSION_CHECK_DISABLED=1
    on_exit "rm -rf '$TEMPORAL_DIR'"
    on_exit "temporal_kill 2>/dev/null"
    temporal_resume
}

temporal_resume() {
    # In a subshell, so that bash does not report its death.
    (
        "$TEMPORAL_BIN" server start-dev --headless --disable-config-file \
            --ip "${TEMPORAL_SERVER%:*}" --port "${TEMPORAL_SERVER#*:}" \
            --db-filename "$TEMPORAL_DIR/data" \
            --sqlite-pragma journal_mode=wal --sqlite-pragma synchronous=normal \
            --dynamic-config-value frontend.enableServerVersionCheck=false \
            </dev/null >>"$TEMPORAL_DIR/log" 2>&1 &
        echo $! >"$TEMPORAL_DIR/pid"
    )
    wait_for 120 temporal_cli operator namespace describe --namespace default ||
        { tail -n 50 "$TEMPORAL_DIR/log" >&2; return 1; }
}

temporal_kill() {
    kill -KILL "$(cat "$TEMPORAL_DIR/pid")" && rm "$TEMPORAL_DIR/pid" &&
        wait_for 30 temporal_is_down
}

temporal_is_down() {
    ! (: <"/dev/tcp/${TEMPORAL_SERVER%:*}/${TEMPORAL_SERVER#*:}")
}

temporal_cli() {
    "$TEMPORAL_BIN" "$@" --address "$TEMPORAL_SERVER" --disable-config-file
}
