package script

// Runtime is a container runtime.
type Runtime struct {
	// Name is docker, with its client at Address, or containerd or crio, with its CRI socket there.
	Name, Address string
	Proxy         Proxy
}

func (r Runtime) image(action, image, digest string) Script {
	return r.Proxy.around(file("image.sh", action, r.Name, r.Address, image, digest))
}

// InspectImage fails unless the runtime has an image.
func (r Runtime) InspectImage(image string) Script { return r.image("inspect", image, "") }

// PullImage gets an image from its registry, unless the runtime has it.
func (r Runtime) PullImage(image string) Script { return r.image("pull", image, "") }

// CheckImage fails unless an image has a digest.
func (r Runtime) CheckImage(image, digest string) Script { return r.image("check", image, digest) }

// LoadImage reads an image archive from standard input.
func (r Runtime) LoadImage() Script { return r.image("load", "", "") }

// ContainerdTasks prints a line for each container that containerd runs.
func ContainerdTasks() Script { return file("containerd-tasks.sh") }

// DockerVersion prints the daemon's version, if the type docker is wanted or etcd's unit uses it.
func DockerVersion(wantedType, unitFile, docker string) Script {
	return file("docker-version.sh", wantedType, unitFile, docker)
}

// RemoveContainer removes the container that a wrapper script starts.
func RemoveContainer(docker, wrapper string) Script {
	return file("docker-remove-container.sh", docker, wrapper)
}

// DisableContainerRestart keeps Docker from restarting a container.
func DisableContainerRestart(docker, container string) Script {
	return file("docker-no-restart.sh", docker, container)
}

// StopPod renames a static pod's manifest, in whichever of the places it is.
func StopPod(stopped string, places ...string) Script {
	return file("pod-stop.sh", prepend(places, stopped)...)
}

// KillPod ends a static pod's process if no kubelet runs that would.
func KillPod(pid string) Script { return file("pod-kill.sh", pid) }

// StartPod runs the manifest that was written since StopPod, or else the old one.
func StartPod(manifest, stopped string) Script { return file("pod-start.sh", manifest, stopped) }

// AwaitPodEnd gives the kubelet a few seconds to clean up after a static pod, so that the next one starts at once.
func AwaitPodEnd(pod, container string) Script {
	return subshell(source("pod-logs.sh"), source("pod-processes.sh"), source("pod-await-end.sh", pod, container))
}

// RestartKubeletWithPods also ends the control plane's static pods, so that the kubelet starts them anew at once.
func RestartKubeletWithPods() Script {
	return subshell(source("pod-logs.sh"), source("pod-processes.sh"), source("kubelet-restart-with-pods.sh"))
}

// ReplacePod ends a static pod, and then gives the next manifest its name.
func ReplacePod(manifest, next, pod, container string) Script {
	return subshell(source("pod-replace.sh", manifest, next), AwaitPodEnd(pod, container))
}

// PodLogFiles prints the names of a container's log files. It gets a new one with each start.
func PodLogFiles(pod, container string) Script {
	return subshell(source("pod-logs.sh"), Command("pod_containers", pod, container))
}

// PodLog prints the end of a container's log, or the kubelet's if there is none.
func PodLog(pod, container string) Script {
	return subshell(source("pod-logs.sh"), source("pod-log.sh", pod, container))
}
