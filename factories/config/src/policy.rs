//! From the steps of a `policy` setting to a rejection policy.

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use pool_policies::{Abort, CallerRuns, Discard, DiscardOldest, Log, PolicyExt, Wait};

use crate::ErrorKind;
use crate::error::Problem;
use crate::recipe::{Recipe, SharedPolicy};
use crate::settings::{Declaration, Standard, Step, one_of, same_word, source};

/// A policy and what it was made from.
#[derive(Clone)]
pub(crate) struct Policy {
    pub(crate) chain: SharedPolicy,
    /// Each step, with a digest of the file if it is a plugin.
    origin: Vec<(Step, Option<u64>)>,
}

impl Policy {
    /// Makes the policy that `pool` declares, unless it is `current`, which then keeps its state.
    pub(crate) fn make(
        recipe: &Recipe,
        pool: &Declaration,
        current: Option<&Self>,
    ) -> Result<Self, Problem> {
        let steps = pool.settings.policy.iter();
        // Before the load, so that a file that changes in between is loaded again next time.
        let origin = Vec::from_iter(
            steps
                .clone()
                .map(|step| (step.clone(), digest(recipe, step))),
        );
        if let Some(current) = current.filter(|current| current.origin == origin) {
            return Ok(current.clone());
        }
        let links = steps.zip(&pool.policy_lines).map(|(step, &line)| {
            make_step(recipe, step).map_err(|problem| problem.on_line(line).within("policy"))
        });
        let links = links.collect::<Result<Vec<_>, _>>()?.into_iter();
        let chain = links.reduce(|first, next| Arc::new(first.then(next)));
        let chain = chain.expect("a policy has at least one step");
        Ok(Self { chain, origin })
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.chain, &other.chain)
    }
}

/// Sizes and dates would miss a rebuild: two builds can share both.
fn digest(recipe: &Recipe, step: &Step) -> Option<u64> {
    let limit = recipe.plugins.as_ref()?.max_file_size;
    let bytes = source::read_bytes(&recipe.resolve(step.plugin_path()?), limit).ok()?;
    let mut hasher = DefaultHasher::new();
    hasher.write(&bytes);
    Some(hasher.finish())
}

fn make_step(recipe: &Recipe, step: &Step) -> Result<SharedPolicy, Problem> {
    Ok(match step {
        Step::Standard(Standard::Abort) => Arc::new(Abort),
        Step::Standard(Standard::CallerRuns) => Arc::new(CallerRuns),
        Step::Standard(Standard::Discard) => Arc::new(Discard),
        Step::Standard(Standard::DiscardOldest) => Arc::new(DiscardOldest),
        Step::Standard(Standard::Wait) => Arc::new(Wait::forever()),
        Step::Standard(Standard::Log) => Arc::new(Log::new()),
        Step::WaitUpTo(limit) => Arc::new(Wait::up_to(*limit)),
        Step::LogEvery(interval) => Arc::new(Log::every(*interval)),
        Step::Named(name) => named(recipe, name)?,
        Step::Plugin { path, settings } => {
            let failed = |cause| Problem::new(ErrorKind::Plugin, cause);
            let forbidden = || failed("this program does not allow plugins".to_owned());
            let loader = recipe.plugins.as_ref().ok_or_else(forbidden)?;
            (loader.load)(&recipe.resolve(path), settings).map_err(failed)?
        }
    })
}

fn named(recipe: &Recipe, name: &str) -> Result<SharedPolicy, Problem> {
    let offered = recipe.policies.iter();
    let found = offered.clone().find(|(known, _)| same_word(known, name));
    found.map(|(_, policy)| Arc::clone(policy)).ok_or_else(|| {
        let names = offered.map(|(known, _)| known.as_str());
        let accepted = one_of(Standard::WORDS.iter().copied().chain(names));
        let message = format!("expected {accepted}, found {name:?}");
        Problem::new(ErrorKind::Invalid, message)
    })
}

/// Fails if a file could not tell one of the program's policies from another policy.
pub(crate) fn check_names(recipe: &Recipe) -> Result<(), Problem> {
    let mut taken = Standard::WORDS.to_vec();
    for (name, _) in &recipe.policies {
        if taken.iter().any(|known| same_word(known, name)) {
            let message = format!("the program names a policy {name:?}, and that name is taken");
            return Err(Problem::new(ErrorKind::Invalid, message));
        }
        taken.push(name);
    }
    Ok(())
}
