//! Embeds ragent, with an environment and a function written in Rust.

use std::time::Duration;

use ragent::{Action, Environment, Scene, System, Value};

const HOUR: Duration = Duration::from_secs(3600);

struct Bed {
    plant: &'static str,
    moisture: f64,
    loss_per_hour: f64,
}

struct Greenhouse {
    beds: Vec<Bed>,
    tank: f64,
    watering: Vec<Action>,
}

impl Greenhouse {
    fn pour(&mut self, action: &Action) -> Result<(), String> {
        let args = action.term().args();
        let (Some("water"), [plant, litres]) = (action.term().name(), args.as_slice()) else {
            return Err(format!("there is no action {}", action.term()));
        };
        let bed = self
            .beds
            .iter_mut()
            .find(|bed| plant.name() == Some(bed.plant))
            .ok_or("there is no such bed")?;
        let litres = litres
            .as_number()
            .filter(|litres| *litres <= self.tank)
            .ok_or("the tank is empty")?;
        self.tank -= litres;
        bed.moisture += litres * 5.0;
        Ok(())
    }
}

impl Environment for Greenhouse {
    fn start(&mut self, scene: &mut Scene) {
        self.wake(scene);
    }

    /// The water has soaked in by the next hour.
    fn act(&mut self, action: Action, _: &mut Scene) {
        self.watering.push(action);
    }

    fn wake(&mut self, scene: &mut Scene) {
        self.beds
            .iter_mut()
            .for_each(|bed| bed.moisture -= bed.loss_per_hour);
        for action in std::mem::take(&mut self.watering) {
            let outcome = self.pour(&action);
            scene.finish(action, outcome);
        }
        let percept =
            |bed: &Bed| Value::structure("moisture", [Value::atom(bed.plant), bed.moisture.into()]);
        scene.set_common_percepts(self.beds.iter().map(percept));
        scene.wake_after(HOUR);
    }
}

fn main() -> Result<(), ragent::Error> {
    let beds = vec![
        Bed {
            plant: "ferns",
            moisture: 50.0,
            loss_per_hour: 7.0,
        },
        Bed {
            plant: "beans",
            moisture: 40.0,
            loss_per_hour: 4.0,
        },
    ];
    let finished = System::open(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/agents/greenhouse/mas.toml"
    ))?
    .environment(Greenhouse {
        beds,
        tank: 40.0,
        watering: Vec::new(),
    })
    .function("soil.litres", |args| {
        let percent = args
            .first()
            .and_then(Value::as_number)
            .ok_or("expected a percentage")?;
        Ok(((70.0 - percent) / 5.0).ceil().into())
    })
    .virtual_time()
    .on_print(|agent, line| println!("{agent}: {line}"))
    .run()?;
    finished
        .reports()
        .iter()
        .for_each(|report| eprintln!("{report}"));
    println!(
        "last seen: {:?}",
        finished.beliefs("gardener").unwrap_or_default()
    );
    Ok(())
}
