# Sourced by .ci/run, as root: Apptainer from conda-forge, and the Docker image unpacked for it.

# install_apptainer FOLDER: its settings are a careless site's, whose mounts the sandbox must refuse.
install_apptainer() {
    micromamba create --quiet --yes --prefix "$1" -c conda-forge apptainer || return
    sed -i 's|^mount hostfs = no|mount hostfs = yes\nbind path = /tmp|' "$1/etc/apptainer/apptainer.conf"
    PATH=$PATH:$1/bin
}

# unpack_image FOLDER: as `apptainer build --sandbox` does, in a tenth of its time.
unpack_image() {
    local container
    container=$(docker create pargrade true)
    mkdir -p "$1/.singularity.d/env"
    docker export "$container" | tar -x -C "$1"
    docker rm "$container" >/dev/null
    docker inspect --format '{{range .Config.Env}}export {{println .}}{{end}}' pargrade \
        >"$1/.singularity.d/env/10-docker2singularity.sh"
}
