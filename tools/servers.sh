# Sourced by ./dev: installs moto and dynalite, and runs them on loopback until the script ends. It exports
#   DYNALOOP_MOTO, DYNALOOP_DYNALITE   their URLs
#   DYNALOOP_DYNALITE_PID              for a benchmark that reads its CPU time
#   DYNALOOP_PYTHON                    a Python with moto, boto3 and PynamoDB; set it to use your own
#   DYNALOOP_NODE_MODULES              a node_modules with dynalite and the AWS SDK for JavaScript

install_servers() {
    command -v npm >/dev/null || need nodejs npm
    export DYNALOOP_NODE_MODULES=$root/.deps/node/node_modules
    # The conformance suite runs on vitest 3, and uses the client of Streams too.
    local package packages=(dynalite @aws-sdk/client-dynamodb @aws-sdk/client-dynamodb-streams @aws-sdk/lib-dynamodb
        vitest@3)
    for package in "${packages[@]}"; do
        [[ -d $DYNALOOP_NODE_MODULES/${package%@3} ]] ||
            npm install --silent --ignore-scripts --prefix .deps/node "${packages[@]}"
    done
    if [[ ! ${DYNALOOP_PYTHON:-} && ! -x .deps/moto/bin/python ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "dev: moto needs micromamba, or DYNALOOP_PYTHON set to a Python that has moto[server] and pynamodb" >&2
            return 1
        fi
        micromamba create -q -y -p "$root/.deps/moto" -c conda-forge moto pynamodb >/dev/null
    fi
    export DYNALOOP_PYTHON=${DYNALOOP_PYTHON:-$root/.deps/moto/bin/python}
}

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }

# await_port NAME PORT
await_port() {
    for _ in {1..600}; do
        if (: <>"/dev/tcp/127.0.0.1/$2") 2>/dev/null; then return; fi
        sleep 0.1
    done
    echo "dev: $1 did not start; see build/$1.log" >&2
    return 1
}

start_servers() {
    # Servers that already run, named by these variables, are used as they are.
    [[ ${DYNALOOP_MOTO:-} && ${DYNALOOP_DYNALITE:-} ]] && return
    install_servers
    local dynalite_port moto_port
    dynalite_port=$(free_port)
    moto_port=$(free_port)
    server_ids=()
    trap 'kill "${server_ids[@]}"' EXIT
    node "$DYNALOOP_NODE_MODULES/dynalite/cli.js" --host 127.0.0.1 --port "$dynalite_port" \
        --createTableMs 0 --deleteTableMs 0 --updateTableMs 0 >build/dynalite.log 2>&1 &
    export DYNALOOP_DYNALITE_PID=$!
    server_ids+=($!)
    "$DYNALOOP_PYTHON" tools/moto_server.py "$moto_port" >build/moto.log 2>&1 &
    server_ids+=($!)
    await_port dynalite "$dynalite_port"
    await_port moto "$moto_port"
    export DYNALOOP_DYNALITE=http://127.0.0.1:$dynalite_port DYNALOOP_MOTO=http://127.0.0.1:$moto_port
}
