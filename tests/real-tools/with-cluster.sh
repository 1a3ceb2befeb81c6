#!/usr/bin/env bash
# Runs a command beside two sshd hosts and a Slurm with two nodes of four CPUs, all in namespaces of their own.
# $ZURDO_TEST_CLUSTER is then a folder with ssh_config, for the hosts `one` and `two`, and slurm.conf.
# Needs root, and Debian's openssh-server, slurmctld, slurmd, slurm-client and munge.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin

if [[ -z ${ZURDO_TEST_CLUSTER:-} ]]; then
  exec unshare --net --uts --pid --fork --kill-child --mount-proc env ZURDO_TEST_CLUSTER=/run/cluster "$0" "$@"
fi

cluster=$ZURDO_TEST_CLUSTER
mount -t tmpfs tmpfs /run
mkdir -p /run/sshd "$cluster"/{state,spool-n1,spool-n2}
ip link set lo up
# With 127.0.0.1 alone, Slurm's getaddrinfo finds no address family.
ip addr add 127.0.0.2/8 dev lo
hostname localhost

# The daemons get none of the caller's variables.
daemon() { env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin SLURM_CONF="$cluster/slurm.conf" "$@" >>"$cluster/log" 2>&1 & }

# Arguments are a name and a port. The host has a /tmp of its own, and so sees no test's repository.
start_host() {
  printf 'Host %s\n  Port %s\n' "$1" "$2" >>"$cluster/ssh_config"
  daemon unshare --mount sh -c "mount -t tmpfs tmpfs /tmp && exec /usr/sbin/sshd -D -e -f $cluster/sshd_config -p $2"
}

ssh-keygen -q -t ed25519 -N '' -f "$cluster/host_key"
ssh-keygen -q -t ed25519 -N '' -f "$cluster/user_key"
cat >"$cluster/sshd_config" <<END
ListenAddress 127.0.0.1
HostKey $cluster/host_key
AuthorizedKeysFile $cluster/user_key.pub
StrictModes no
PidFile none
PermitUserRC no
SetEnv HOME=/tmp
END
cat >"$cluster/ssh_config" <<END
HostName 127.0.0.1
IdentityFile $cluster/user_key
IdentitiesOnly yes
HostKeyAlias cluster
UserKnownHostsFile $cluster/known_hosts
END
echo "cluster $(cat "$cluster/host_key.pub")" >"$cluster/known_hosts"
start_host one 2201
start_host two 2202

head -c 1024 /dev/urandom >"$cluster/munge.key"
chmod 600 "$cluster/munge.key"
daemon munged -F -f --key-file "$cluster/munge.key" --socket "$cluster/munge.sock" \
  --pid-file "$cluster/munge.pid" --seed-file "$cluster/munge.seed"
cat >"$cluster/slurm.conf" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$cluster/munge.sock
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool-%n
SlurmctldPidFile=$cluster/ctld.pid
SlurmdPidFile=$cluster/d-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=4
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=4
PartitionName=p Nodes=n1,n2 Default=YES State=UP
END
export SLURM_CONF=$cluster/slurm.conf

await() {
  for _ in {1..300}; do
    "$@" >/dev/null 2>&1 && return
    sleep 0.2
  done
  cat "$cluster/log" >&2
  echo "gave up waiting for: $*" >&2
  exit 1
}
are_nodes_idle() { [[ $(sinfo --noheader --states=idle --responding --format=%D) == 2 ]]; }

await test -S "$cluster/munge.sock"
daemon slurmctld -D
daemon slurmd -D -N n1
daemon slurmd -D -N n2
await ssh -F "$cluster/ssh_config" one true
await ssh -F "$cluster/ssh_config" two true
await are_nodes_idle
"$@"
