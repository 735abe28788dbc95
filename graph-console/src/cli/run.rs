//! The commands that stay with a thread until it stops.

use std::{process::ExitCode, time::Duration};

use graph_runtime::Status;
use jiff::Timestamp;
use tokio::{sync::mpsc, time::sleep};

use super::{
    Session, args::Wait, client::Route, progress::Progress, prompt, render, signals::Signals,
    values,
};
use crate::{
    failure::{Code, Outcome},
    ops::{Change, Event, Order, Request, ThreadView},
    terminal::{note, print},
};

/// How long a run gets to wind down after a signal.
const SIGNAL_PATIENCE: Duration = Duration::from_secs(5);
/// The pause before a request goes again to a process that is stopping, or to its successor.
const HANDOVER_PAUSE: Duration = Duration::from_millis(200);
/// A sleep is cut into parts, since its deadline goes by the wall clock, which may jump.
const LONGEST_NAP: Duration = Duration::from_secs(10);

pub(super) struct Plan {
    pub(super) order: Order,
    pub(super) through_sleep: bool,
    pub(super) may_prompt: bool,
}

impl Plan {
    pub(super) fn new(order: Order, wait: &Wait) -> Self {
        Self { order, through_sleep: wait.through_sleep, may_prompt: false }
    }
}

/// What a request reported on the way.
#[derive(Default)]
struct Heard {
    accepted: bool,
    last_step: u64,
    queued: bool,
}

fn is_queued(request: &Request, view: &ThreadView) -> bool {
    matches!(request, Request::Change(_)) && !view.active
}

impl Session {
    pub(super) async fn run(&mut self, plan: Plan) -> Outcome<ExitCode> {
        let signals = Signals::catch(SIGNAL_PATIENCE).await?;
        self.client.signals = Some(signals.clone());
        let thread = plan.order.thread.clone();
        let code = tokio::select! {
            // A signal reaches a node's child processes too. Their death is not the thread's failure.
            biased;
            code = signals.received() => code,
            view = self.see_through(plan) => return self.conclude(view?),
        };
        let view: ThreadView =
            match self.client.ask(Request::Show { thread: thread.clone(), step: None }).await {
                Ok(view) => view,
                Err(_) => {
                    super::report(
                        &Code::Unavailable.because("interrupted before anything was stored"),
                        self.json,
                    );
                    return Ok(code);
                }
            };
        note("");
        let elsewhere = match self.client.route {
            Route::Server => Some("in the server"),
            Route::Workers => Some("in a worker"),
            Route::Here | Route::OtherCommand => None,
        };
        if let Some(place) = elsewhere.filter(|_| view.status == Status::Running) {
            let [follow, cancel] =
                ["follow", "cancel"].map(|verb| self.hints.command(verb, &thread));
            note(format_args!(
                "the run goes on {place}; watch it with `{follow}`, or stop it with `{cancel}`"
            ));
            return self.say_if_json(&view).map(|()| code);
        }
        let view = ThreadView { active: false, ..view };
        let way_on = self.hints.ways_on(&self.program, &view).into_iter().next();
        let way_on = way_on.map(|command| format!("; go on with `{command}`")).unwrap_or_default();
        note(format_args!("interrupted, and every finished step is stored{way_on}"));
        self.say_if_json(&view).map(|()| code)
    }

    fn say_if_json(&self, view: &ThreadView) -> Outcome<()> {
        if self.json { self.present(view, String::new) } else { Ok(()) }
    }

    /// Gives the thread, and whether its state is on the screen already.
    async fn see_through(&mut self, plan: Plan) -> Outcome<(ThreadView, bool)> {
        let is_attended = plan.may_prompt && !self.json && prompt::is_possible();
        let mut view = self.submit(plan.order).await?;
        loop {
            view = match (view.status, view.deadline) {
                (Status::Paused, _) if is_attended => match self.consult(&view).await? {
                    Some(view) => view,
                    None => return Ok((view, true)),
                },
                (Status::Sleeping, Some(deadline)) if plan.through_sleep => {
                    note(render::standing(&view));
                    while let Ok(left) =
                        Duration::try_from(Timestamp::now().duration_until(deadline))
                    {
                        sleep(left.min(LONGEST_NAP)).await;
                    }
                    self.take_up(view.thread).await?
                }
                _ => return Ok((view, false)),
            };
        }
    }

    fn conclude(&self, (view, is_shown): (ThreadView, bool)) -> Outcome<ExitCode> {
        if view.status != Status::Failed {
            let state = || {
                if is_shown { String::new() } else { render::state(&self.program, &view, false) }
            };
            return self.present(&view, state).map(|()| ExitCode::SUCCESS);
        }
        let (cause, recover) = (
            view.error.as_deref().unwrap_or_default(),
            self.hints.command("recover", &view.thread),
        );
        note(format_args!(
            "error: {}: {cause}; try again with `{recover}`",
            render::standing(&view)
        ));
        self.say_if_json(&view).map(|()| ExitCode::FAILURE)
    }

    /// Carries the order out. An answer holds the text as it was typed.
    pub(super) async fn submit(&mut self, order: Order) -> Outcome<ThreadView> {
        let Change::Answer { question, answer } = &order.change else {
            return self.drive(order).await;
        };
        let mut refusal = None;
        for answer in values::answers(answer.as_str().unwrap_or_default()) {
            let change = Change::Answer { question: question.clone(), answer };
            match self.drive(Order { change, ..order.clone() }).await {
                Err(failure) if failure.code == Code::BadAnswer => {
                    refusal = refusal.or(Some(failure))
                }
                outcome => return outcome,
            }
        }
        Err(refusal.expect("any text means at least itself"))
    }

    /// Recovers the thread or, if someone else has just done so, watches it.
    async fn take_up(&mut self, thread: String) -> Outcome<ThreadView> {
        match self.drive(Order::new(&thread, Change::Recover)).await {
            Err(failure) if failure.code == Code::Busy => self.watch(thread, false).await,
            outcome => outcome,
        }
    }

    /// Sees one change through, also if the command that runs it ends first and this one takes over.
    async fn drive(&mut self, order: Order) -> Outcome<ThreadView> {
        let thread = order.thread.clone();
        let (mut order, mut is_stored) = (Order { wait: true, ..order }, false);
        loop {
            let (outcome, heard) = self.listen(Request::Change(order.clone()), false).await;
            is_stored |= heard.accepted;
            let is_cut_short = match &outcome {
                Ok(view) => view.status == Status::Running,
                Err(failure) => matches!(failure.code, Code::Stopping | Code::Unavailable),
            };
            match (self.client.route, &outcome) {
                (Route::OtherCommand, _) if is_cut_short && is_stored => {
                    order = Order { wait: true, ..Order::new(&thread, Change::Recover) };
                }
                (Route::Server, Err(_)) if is_cut_short && is_stored => {
                    let recover = self.hints.command("recover", &thread);
                    let cause = format!(
                        "the server stopped; the run goes on when it is back, or with `{recover}`"
                    );
                    return Err(Code::Unavailable.because(cause));
                }
                (_, Err(failure)) if failure.code == Code::Stopping => {}
                _ => return outcome,
            }
            sleep(HANDOVER_PAUSE).await;
        }
    }

    pub(super) async fn follow(&mut self, thread: String) -> Outcome<ExitCode> {
        let view = self.watch(thread, !self.json).await?;
        self.conclude((view, true))
    }

    async fn watch(&mut self, thread: String, print_steps: bool) -> Outcome<ThreadView> {
        let mut after = 0;
        loop {
            let (outcome, heard) =
                self.listen(Request::Follow { thread: thread.clone(), after }, print_steps).await;
            after = after.max(heard.last_step);
            match outcome {
                // Twice the pause, so that the command whose run this is gets the store first.
                Err(failure) if failure.code == Code::Stopping => sleep(2 * HANDOVER_PAUSE).await,
                outcome => return outcome,
            }
        }
    }

    async fn listen(
        &mut self,
        request: Request,
        print_steps: bool,
    ) -> (Outcome<ThreadView>, Heard) {
        let (events, mut unread) = mpsc::channel(64);
        let (client, request) = (&mut self.client, &request);
        let call = async move { client.call(request, &events).await };
        let show = async {
            let (mut progress, mut heard) = (Progress::default(), Heard::default());
            while let Some(event) = unread.recv().await {
                match event {
                    Event::Accepted => {
                        heard.accepted = true;
                        if let Request::Change(Order {
                            thread, change: Change::Invoke(_), ..
                        }) = request
                        {
                            note(format_args!("thread {thread}"));
                        }
                    }
                    Event::Activity(activity) => progress.show(&activity),
                    Event::Step(step) => {
                        heard.last_step = step.step;
                        // Of a run in a worker, the stored steps are all that can be seen.
                        if matches!(request, Request::Change(_)) {
                            note(render::step(&step));
                        }
                        if print_steps && matches!(print(render::step(&step)), Ok(false)) {
                            // Whoever read this has had enough, and a follower holds nothing.
                            std::process::exit(0);
                        }
                    }
                    Event::Thread(view) if is_queued(request, &view) && !heard.queued => {
                        heard.queued = true;
                        note("waiting for a worker");
                    }
                    Event::Thread(_) | Event::Stalled(_) => {}
                }
            }
            heard
        };
        tokio::join!(call, show)
    }
}
