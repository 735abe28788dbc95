use std::{
    fs,
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream, UdpSocket},
    path::Path,
    process::{Child, Stdio},
    time::{Duration, SystemTime},
};

use graph_agents::model::{Part, ScriptedModel};
use graph_console::testing::Cli;
use serde_json::{Value, json};

use crate::support::{ScriptedProgram, wait_until};

const MARKUP: &str = "<script>alert(1)</script>";

/// Its judge gives the score that the request ends in, with markup for a reason.
fn triage() -> ScriptedProgram {
    let model = ScriptedModel::from_fn(|request| {
        let score = request.text().chars().last().and_then(|last| last.to_digit(10));
        json!({ "score": score, "reason": MARKUP }).into()
    });
    ScriptedProgram::new(env!("CARGO_BIN_EXE_triage"), model)
}

fn design(triage: &ScriptedProgram, name: &str, html: impl AsRef<[u8]>, request: &str) {
    triage.write(&format!("designs/{name}.html"), html);
    triage.write(&format!("designs/{name}.txt"), request);
}

fn output(thread: &Value, name: &str) -> Vec<u8> {
    fs::read(Path::new(thread["state"]["output"].as_str().unwrap()).join(name)).unwrap()
}

/// One list of the JSON report, as each design's name and one of its fields.
fn listed(thread: &Value, list: &str, field: &str) -> Value {
    let report: Value = serde_json::from_slice(&output(thread, "report.json")).unwrap();
    let entries = report[list].as_array().unwrap().iter().map(|design| {
        let file = Path::new(design["file"].as_str().unwrap());
        json!([file.file_stem().unwrap().to_str(), design[field]])
    });
    entries.collect()
}

/// The picture that the judge was shown with this request.
fn picture(triage: &ScriptedProgram, request: &str) -> String {
    let requests = triage.server.requests();
    let sent = requests.iter().find(|sent| sent.text().ends_with(request)).unwrap();
    let [_, Part::Image(image)] = &sent.messages[1].parts[..] else { panic!("{sent:?}") };
    image.base64.clone()
}

/// A server that ends with the test.
struct Serving {
    process: Child,
    /// Its `url` and `token`.
    said: Value,
}

impl Serving {
    fn start(cli: &Cli, args: &[&str]) -> Self {
        let mut process = cli.command(args).arg("--json").stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.as_mut().unwrap()).lines().next();
        Self { process, said: serde_json::from_str(&line.unwrap().unwrap()).unwrap() }
    }

    fn request(&self, method: &str, path: &str) -> Value {
        let [url, token] = ["url", "token"].map(|key| self.said[key].as_str().unwrap());
        let host = url.trim_start_matches("http://").trim_end_matches('/');
        let mut stream = TcpStream::connect(host).unwrap();
        let headers = format!("host: {host}\r\nauthorization: Bearer {token}\r\n");
        write!(stream, "{method} /api/{path} HTTP/1.0\r\n{headers}\r\n").unwrap();
        let reply = io::read_to_string(stream).unwrap();
        serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn only_the_days_designs_count_and_none_ends_the_run() {
    let mut triage = triage();
    triage.cli = triage.cli.env("TZ", "ICT-7");
    design(&triage, "old", "", "A page.");
    let late_on_new_years_day = SystemTime::UNIX_EPOCH + Duration::from_secs(20 * 3600);
    let file = fs::File::open(triage.cli.path().join("designs/old.html")).unwrap();
    file.set_modified(late_on_new_years_day).unwrap();

    let today = triage.run(&["--designs", "designs"]);
    assert_eq!(
        (&today["status"], triage.cli.nodes("t")),
        (&json!("done"), vec!["pull".to_owned()])
    );
    assert!(!Path::new(today["state"]["output"].as_str().unwrap()).exists());

    let then = triage.run(&["--designs", "designs", "--date", "1970-01-02"]);
    assert_eq!(listed(&then, "rejected", "reasons"), json!([["old", ["it shows nothing"]]]));
    assert!(then["state"]["output"].as_str().unwrap().contains("triage-1970-01-02-"));
    assert!(triage.cli.fails(&triage.run_args(&["--designs", "desings"])).contains("desings"));
}

#[test]
fn the_server_takes_yesterdays_designs_each_morning() {
    let mut triage = triage();
    // A zone in which it is about noon, so that neither midnight nor a tick comes during the test.
    let east = 12 - jiff::Timestamp::now().as_second() / 3600 % 24;
    triage.cli = triage.cli.env("TZ", format!("NOON{}", -east));
    design(&triage, "today", "", "A page.");
    design(&triage, "yesterday", "", "A page.");
    let file = fs::File::open(triage.cli.path().join("designs/yesterday.html")).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(24 * 3600)).unwrap();

    let serve = [&["serve", "--port", "0", "--designs", "designs"], &triage.model_args()[..]];
    let server = Serving::start(&triage.cli, &serve.concat());
    assert!(server.request("GET", "graph").to_string().contains("0 6 * * *"));
    let fired = server.request("POST", "triggers/daily");
    let show = || triage.cli.json(&["show", fired["thread"].as_str().unwrap()]);
    wait_until("the run ends", || show()["status"] == "done");
    assert_eq!(
        listed(&show(), "rejected", "reasons"),
        json!([["yesterday", ["it shows nothing"]]])
    );
}

#[test]
fn hard_rules_need_no_browser_and_no_model() {
    let triage = triage();
    design(&triage, "a<b>", "<p>LOREM\r\n<b>Ipsum</b>", "A page.");
    design(&triage, "blank", "<title>Hi</title><style>p {}</style>", " \n");
    design(&triage, "linked", "<link rel=Stylesheet href=site.css><p>Hi", "A page.");
    triage.write("designs/unasked.HTM", "<link rel=stylesheet href=fonts.css><p>Hi");
    triage.write("designs/._resource-fork.html", [0, 5, 22]);
    let done = triage.run(&["--designs", "designs", "--browser", "no-such-browser"]);

    let no_request = "it has no request in a .txt or .md file of its name";
    let expected = json!([
        ["a<b>", ["it has the placeholder \"lorem ipsum\""]],
        ["blank", ["it shows nothing", no_request]],
        ["linked", ["it is not self-contained: it loads site.css"]],
        ["unasked", [no_request]],
    ]);
    assert_eq!(listed(&done, "rejected", "reasons"), expected);
    assert!(String::from_utf8(output(&done, "report.html")).unwrap().contains("a&lt;b&gt;.html"));
    assert_eq!(triage.server.requests(), []);
}

#[test]
fn a_huge_file_is_rejected_unread() {
    let triage = triage();
    design(&triage, "huge", vec![b'a'; 6 << 20], "A page.");
    let rejected =
        listed(&triage.run(&["--designs", "designs"]), "rejected", "reasons").to_string();
    assert!(rejected.contains("larger than 5 MiB"), "{rejected}");
}

#[test]
fn a_missing_browser_is_no_fault_of_the_design() {
    let triage = triage();
    design(&triage, "fine", "<p>Hi", "A page.");
    let error = triage.cli.fails(&triage.run_args(&[
        "--designs",
        "designs",
        "--browser",
        "no-such-browser",
    ]));
    assert!(error.contains("no-such-browser") && error.contains("--browser"), "{error}");
}

#[test]
#[ignore = "needs Chromium: run by .ci/triage"]
fn designs_are_pictured_judged_and_ranked() {
    let triage = triage();
    design(&triage, "a", "<h1>Xin chào</h1>", &format!("{MARKUP} 3"));
    design(
        &triage,
        "b",
        "\u{feff}<h1></h1><script>document.body.firstChild.append('Xin chào')</script>",
        "Script 9",
    );
    design(&triage, "c", "<h1>Goodbye</h1>", "Other 5");
    design(&triage, "d", "Lorem ipsum", "Filler 9");
    let done = triage.run(&["--designs", "designs", "--out", "reports"]);

    assert_eq!(listed(&done, "ranking", "score"), json!([["b", 9], ["c", 5], ["a", 3]]));
    assert!(picture(&triage, "3") == picture(&triage, "Script 9"), "scripts run");
    assert!(picture(&triage, "3") != picture(&triage, "Other 5"), "the page is in the picture");
    let screenshot = done["state"]["ranking"][0]["screenshot"].as_str().unwrap();
    assert!(output(&done, screenshot).starts_with(b"\x89PNG"));

    let page = String::from_utf8(output(&done, "report.html")).unwrap();
    assert!(page.contains(screenshot) && !page.contains("<script"), "{page}");
    assert_eq!(page.matches("&lt;script&gt;alert(1)").count(), 4);
}

#[test]
#[ignore = "needs Chromium: run by .ci/triage"]
fn a_design_reaches_no_server_and_no_other_file() {
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let (server, stun) = (tcp.local_addr().unwrap(), udp.local_addr().unwrap());
    let triage = triage();
    for score in [1, 2] {
        let name = format!("private-{score}.txt");
        triage.write(&name, name.repeat(score));
        let file = triage.cli.path().join(name).display().to_string();
        let html = format!(
            "<link rel=preconnect href=http://{server}><img src=http://{server}/logo.png>
             <iframe src='file://{file}'></iframe>
             <script>
               fetch('http://{server}/data');
               const call = new RTCPeerConnection({{ iceServers: [{{ urls: 'stun:{stun}' }}] }});
               call.createDataChannel('');
               call.setLocalDescription();
             </script>"
        );
        design(&triage, &score.to_string(), html, &format!("Page {score}"));
    }
    triage.run(&["--designs", "designs"]);

    assert!(picture(&triage, "Page 1") == picture(&triage, "Page 2"), "neither file is shown");
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    assert!(tcp.accept().is_err() && udp.recv(&mut [0; 512]).is_err());
}

#[test]
#[ignore = "needs Chromium: run by .ci/triage"]
fn a_design_that_hangs_the_browser_is_rejected() {
    let triage = triage();
    design(&triage, "busy", "<p>Hi<script>for (;;);</script>", "A page.");
    let done = triage.run(&["--designs", "designs", "--render-timeout", "5"]);
    assert_eq!(
        listed(&done, "rejected", "reasons"),
        json!([["busy", ["it did not render within 5s"]]])
    );
}
