/** A `run` script, as the loader has checked it. */
export interface Script {
  template: string;
}

/** A script with its values filled in. The values travel beside the code, never in it. */
export interface RenderedScript {
  code: string;
  values: string[];
}
