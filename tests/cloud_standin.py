"""A loopback stand-in for Quandela's and Scaleway's clouds, for the real Perceval client to talk to.

It simulates the circuit that it is sent with Perceval's own simulator, so none of our physics is in it.
"""

import copy
import json
import threading
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote_plus, urlsplit

import numpy as np
import perceval as pcvl
from perceval.runtime.platform_specs import serialize_specs_backward_compatibility
from perceval.serialization import InputArchive, Serialization, deserialize, serialize

TOKEN = "_T_s3cret-t0ken.for/the+standin"
PLATFORM = "qpu:belenos"
SCALEWAY = "/qaas/v1alpha1"


@dataclass
class CloudJob:
    name: str
    payload: dict
    experiment: object
    status: str = "waiting"
    message: str = ""
    counts: dict = field(default_factory=dict)


class StandIn:
    """A job ends when it is polled, unless `paused`.

    `faults[route]` lists what the next requests to "platform", "queue", "create", "status", "result" or "cancel"
    meet: an HTTP status, "drop" (no answer), "garbage", an Event to wait for, or None (no fault).
    ("after", fault) does the work first, so that only the answer is lost.
    """

    def __init__(self):
        self.lock, self.rng = threading.RLock(), np.random.default_rng(0)
        self.reset()
        handler = type("Handler", (_Handler,), {"cloud": self})
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def reset(self):
        self.jobs, self.requests, self.sessions, self.faults = {}, [], {}, defaultdict(list)
        self.token, self.status, self.places, self.paused = TOKEN, "available", 2, False
        self.figures = {"Transmittance (%)": 5.0, "HOM (%)": 90.0, "g2 (%)": 1.0, "Clock (MHz)": 4.94}
        self.noise = pcvl.NoiseModel(transmittance=0.05, indistinguishability=0.9)
        self.limits = {"max_mode_count": 24, "max_photon_count": 12, "support_multi_photon": False}
        self.detector, self.new_protocol = pcvl.Detector.threshold(), True

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def count(self, route):
        return self.requests.count(route)

    def unfinished(self):
        return [job for job in self.jobs.values() if job.status in ("waiting", "running")]

    def finish(self, job, status="completed", share=1.0, message=""):
        """End `job`, having run `share` of its samples."""
        computer, experiment = pcvl.SimulatedComputer("SLOS"), copy.deepcopy(job.experiment)
        for mode in range(experiment.m):
            experiment.add(mode, self.detector)
        computer.noise = self.noise
        exact = computer.probs(experiment, precision=0)
        firing = 1 - (1 - self.noise.transmittance) ** job.experiment.input_state.n
        good = self.rng.binomial(job.payload["max_shots"], min(exact["global_perf"] / firing, 1))
        states, chances = zip(*sorted(exact["results"].items(), key=str), strict=True)
        drawn = self.rng.multinomial(
            min(good, int(share * job.payload["max_samples"])), np.divide(chances, sum(chances))
        )
        job.counts = {state: int(count) for state, count in zip(states, drawn, strict=True) if count}
        job.status, job.message = status, message

    def platform(self, name, body):
        if name != PLATFORM:
            return 404, {"error": "no such platform"}
        specs = pcvl.PlatformSpecs(available_commands=["sample_count", "samples"], constraints=self.limits)
        if self.new_protocol:
            specs.commands = [pcvl.CommandFactory.sample_count, pcvl.CommandFactory.samples]
        if self.detector is not None:
            specs.architecture = pcvl.Experiment(self.limits.get("max_mode_count", 12))
            for mode in range(specs.architecture.m):
                specs.architecture.add(mode, self.detector)
        record = {"status": self.status, "type": "qpu", "specs": serialize_specs_backward_compatibility(specs)}
        return 200, record | ({"perfs": self.figures} if self.figures else {})

    def queue(self, _, body):
        return 200, {"max_jobs_in_queue": self.places, "num_jobs_in_queue": len(self.unfinished())}

    def create(self, _, body):
        if len(self.unfinished()) >= self.places:
            return 400, {"error": "too many jobs in the queue"}
        payload = body["payload"]
        if self.new_protocol:
            work = Serialization.deserialize(InputArchive.from_text(payload["computation"]))
            assert work.parameters == {key: payload[key] for key in ("max_samples", "max_shots")}
            assert Serialization.deserialize(InputArchive.from_text(payload["mitigations"])) == []
        experiment = work.experiment if self.new_protocol else deserialize(payload["experiment"])
        assert payload["command"] == "sample_count"
        assert "noise" not in payload
        pcvl.ConstraintChecker.verify_experiment(self.limits, experiment)
        job_id = str(uuid.uuid4())
        self.jobs[job_id] = CloudJob(body["job_name"], payload, experiment)
        return 200, {"job_id": job_id}

    def status_of(self, job_id, body):
        job = self.jobs[job_id]
        if job in self.unfinished() and not self.paused:
            self.finish(job)
        times = {"creation_datetime": 1.8e9, "start_time": 1.8e9, "duration": 1, "progress": 0.0}
        return 200, {"status": job.status, "status_message": job.message, "progress_message": "", **times}

    def result(self, job_id, body):
        counts = self.jobs[job_id].counts
        if not counts and self.jobs[job_id].status != "completed":
            return 200, {"results": None}
        return 200, {"results": json.dumps(serialize({"results": pcvl.BSCount(counts), "global_perf": 1.0}))}

    def cancel(self, job_id, body):
        if self.jobs[job_id] not in self.unfinished():
            return 400, {"error": "the job has ended"}
        self.jobs[job_id].status = "canceled"
        return 200, {}

    def scaleway(self, path, body):
        match path.split("/"):
            case ["platforms"]:
                metadata = json.dumps(self.platform(PLATFORM, None)[1]["specs"])
                return 200, {"platforms": [{"id": "p", "type": "qpu", "metadata": metadata}]}
            case ["sessions"]:
                self.sessions[session := str(len(self.sessions))] = "open"
                return 200, {"id": session}
            case ["sessions", session, "terminate"]:
                self.sessions[session] = "closed"
                for job in self.unfinished():
                    job.status = "canceled"
                return 200, {}
            case ["jobs"] if self.sessions[body["session_id"]] == "open":
                job = {"payload": json.loads(body["circuit"]["percevalCircuit"]), "job_name": body["name"]}
                code, answer = self.create(None, job)
                return code, {"id": answer["job_id"]} if code == 200 else answer
            case ["jobs", job_id]:
                times = dict.fromkeys(["created_at", "started_at"], "2026-01-01T00:00:00Z")
                return 200, {"status": self.status_of(job_id, None)[1]["status"], **times}
            case ["jobs", job_id, "results"]:
                return 200, {"job_results": [{"result": self.result(job_id, None)[1]["results"]}]}
        return 400, {"message": "refused"}

    def route(self, path):
        match [unquote_plus(part) for part in path.strip("/").split("/")]:
            case ["api", "platforms", name, "processor"] | ["api", "platform", name]:
                return "platform", self.platform, name
            case ["api", "jobs", "availability"]:
                return "queue", self.queue, None
            case ["api", "job"]:
                return "create", self.create, None
            case ["api", "job", action, job_id]:
                actions = {"status": self.status_of, "result": self.result, "cancel": self.cancel}
                return action, actions[action] if job_id in self.jobs else lambda *_: (404, {}), job_id
        return "scaleway", self.scaleway, path.removeprefix(f"{SCALEWAY}/")


class _Handler(BaseHTTPRequestHandler):
    cloud: StandIn

    def do_GET(self):
        cloud = self.cloud
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        route, act, argument = cloud.route(urlsplit(self.path).path)
        token = self.headers.get("X-Auth-Token") or self.headers.get("Authorization", "").removeprefix("Bearer ")
        with cloud.lock:
            cloud.requests.append(route)
            fault = cloud.faults[route].pop(0) if cloud.faults[route] else None
            if token != cloud.token:
                code, answer = 401, {"error": f"{token} is not valid"}
            elif fault is None or isinstance(fault, threading.Event | tuple):
                code, answer = act(argument, body)
        fault = fault[1] if isinstance(fault, tuple) else fault
        if isinstance(fault, threading.Event):
            fault.wait(60)
        elif isinstance(fault, int):
            code, answer = fault, {"error": f"<b>injected</b> fault for {token}"}
        elif fault == "drop":
            return
        content = b"<html>" if fault == "garbage" else json.dumps(answer).encode()
        self.send_response(200 if fault == "garbage" else code)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass
